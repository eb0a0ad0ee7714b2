"""Add up what each arm's users did. The definitions are in sql/experiment/."""

import re
from dataclasses import dataclass, replace
from typing import Any

from sqlrec.commands.locating import locate, open_source
from sqlrec.commands.session import Session
from sqlrec.errors import SqlrecError
from sqlrec.execution.runner import running
from sqlrec.pipeline.roles import fault_in, read_types, target_types, types_of
from sqlrec.pipeline.source import Source
from sqlrec.storage.models import find_built
from sqlrec.storage.results import arm_limits
from sqlrec.storage.state import ExperimentPeriod
from sqlrec.storage.store import Store


@dataclass(frozen=True)
class Totals:
    #: Each arm's row of sql/experiment/arms.sql.
    arms: dict[str, dict[str, Any]]
    events: int
    #: How long the test has run. None where events have no times.
    days: float | None
    #: In words.
    goal: str


def count(session: Session, store: Store, period: ExperimentPeriod, goal: str | None) -> Totals:
    excluded = session.current_rules(store).exclude_users
    settings = find_built(store).model().events
    if goal:
        # A type that the models do not learn from can still be the goal.
        settings = replace(settings, target=goal.split(","), event_types=[], event_weights={})
    with running(store.engine, progress=session.progress) as steps:
        source = open_source(steps, store, locate(session, store))
        if period.start.time is None and "events" in store.state.source:
            raise SqlrecError(
                "The events have no times, so those of the test cannot be told from earlier ones."
            )
        standing = steps.view(
            "standing",
            "interactions/in_effect",
            events=source.events,
            settings=settings,
            excluded_users=excluded,
        )
        types = types_of(steps, standing, settings, True)
        if fault := fault_in(settings, found := read_types(steps, types)):
            raise SqlrecError(fault.replace("target names", "--goal names") if goal else fault)
        events = steps.view(
            "events",
            "experiment/events",
            events=standing,
            types=types,
            start=period.start,
            end=period.end,
            impressions=store.table("impressions"),
            arms=list(period.experiment.arms),
            excluded_users=excluded,
        )
        outcomes = steps.view(
            "outcomes",
            "experiment/outcomes",
            events=events,
            experiment=arm_limits(period.experiment),
            catalog=source.catalog,
            price_column=_price_column(source),
            is_purchase=all(
                each.role in ("purchase", None) for each in found if each.is_target and each.is_used
            ),
        )
        arms = steps.rows("experiment/arms", outcomes=outcomes).records()
        total, latest = steps.rows("experiment/latest", events=events).values[0]
        in_words = " or ".join(target_types(steps, types)) or "any positive event"
    start = period.start.time
    days = None if start is None or latest is None else round((float(latest) - start) / 86_400, 2)
    return Totals({arm["arm"]: arm for arm in arms}, total, days, in_words)


def _price_column(source: Source) -> str | None:
    """The catalogue's price stands in where an event has none."""
    name = source.catalog_column("price")
    kind = dict(source.catalog_columns)[name].lower() if name else ""
    return name if re.search("int|double|float|real|decimal|numeric", kind) else None
