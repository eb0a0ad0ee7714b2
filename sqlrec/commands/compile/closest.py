"""The closest thing to `auto` that runs as SQL alone, and what that gives up."""

import logging
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace

from sqlrec.execution.steps import Steps
from sqlrec.models.auto import Auto
from sqlrec.models.auto.settings import TERMS
from sqlrec.models.auto.survey import survey
from sqlrec.pipeline.interactions import Data

log = logging.getLogger("sqlrec")

FIXED = (
    "It gives up ease, and its weights are fixed and not learned. For learned ones, run `sqlrec build` on your "
    "events or a sample of them, and add that --db."
)
#: Steps that run, and the events that the stored choice was made on.
WithEvents = Callable[[], AbstractContextManager[tuple[Steps, Data]]]


def closest_in_sql(script: Steps, data: Data, model: Auto, with_events: WithEvents) -> tuple[Auto, str]:
    """The model to compile, and a sentence on how it falls short of `build`, if it does."""
    stored = model.previous.get("choice")
    weights = model.settings.weights or (stored and stored["settings"]["weights"])
    if not weights:
        return model, FIXED
    out_of_reach = {term.signal for term in TERMS.values()} - set(survey(script, data, model).parts)
    if not (lost := sorted(out_of_reach & {TERMS[name].signal for name in weights})):
        return model, ""
    given_up = f"It gives up {' and '.join(lost)}, which this SQL cannot work out."
    if model.settings.weights:
        return model, given_up
    from sqlrec.models.auto.choosing import choose

    # Weights that were learned beside a signal are poor ones without it.
    with with_events() as (steps, events):
        found = survey(steps, events, model)
        found = replace(found, parts=[part for part in found.parts if part not in out_of_reach])
        if not (outcome := choose(steps.within(model.name), events, model, found, [model.settings])):
            return model, given_up
    log.info("For SQL alone, %s chose %s", model.name, outcome)
    choice = found.choice(outcome.best.settings, model)
    return replace(model, previous={"choice": choice}), f"{given_up} The rest were weighed again without."
