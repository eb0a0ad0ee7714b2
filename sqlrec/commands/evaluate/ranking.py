"""The ranking task: every candidate's lists on every fold, beside those of `popular`."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqlrec.commands.evaluate.candidates import Candidate
from sqlrec.commands.evaluate.given import check_lists
from sqlrec.commands.evaluate.scores import Scores, gain
from sqlrec.config import EventSettings, Rules
from sqlrec.dialects import Sql
from sqlrec.execution.runner import Runner
from sqlrec.execution.steps import Steps
from sqlrec.pipeline.interactions import Data
from sqlrec.pipeline.model import Fitted, Model
from sqlrec.pipeline.roles import target_types
from sqlrec.pipeline.split_options import ACCURACY
from sqlrec.pipeline.splits import Fold, score_folds
from sqlrec.pipeline.trial import Training, Trial
from sqlrec.relations import Relation

#: These are also given for known and for new users apart.
APART = ("precision", "recall", "map", "ndcg")


@dataclass(frozen=True)
class Fit:
    model: Model
    fitted: Fitted
    data: Data


#: Is shown each candidate's lists on the first fold, before they are freed. Lists from a file have no fit.
Observer = Callable[[Steps, Trial, Candidate, Relation, Fit | None], None]


def score_lists(
    steps: Runner,
    folds: Iterable[Fold],
    candidates: Sequence[Candidate],
    events: EventSettings,
    rules: Rules,
    n: int,
    observe: Observer | None = None,
) -> tuple[dict[Candidate, Scores], dict[str, Any]]:
    """Each candidate's scores, and what all their records share. `events` decides what is a hit."""
    scores, tested = {candidate: Scores() for candidate in candidates}, Scores()
    asked: dict[str, Any] = {"n": n}

    def score(fold: Fold) -> None:
        training = Training(steps, fold, rules)
        training.under(events)
        started = time.perf_counter()
        trial = Trial(steps, training, events, n)
        truth_seconds = time.perf_counter() - started
        asked.update(_terms(steps, trial))
        tested.keep(steps, steps.engine.all_rows(trial.test_users))
        for candidate, own in scores.items():
            model = replace(candidate.model.under(rules), n=n)
            own_steps = steps.within(model.name)
            data = training.under(model.events)
            with steps.temporary():
                if candidate.lists:
                    fit, lists = None, trial.given(own_steps, candidate.lists)
                    check_lists(own_steps, trial, candidate, lists)
                else:
                    with own.timing("seconds"):
                        # With a cache of its own, each model is timed for all that it needs.
                        own_data = replace(data, cache={})
                        fit = Fit(model, model.fit(own_steps, own_data), own_data)
                        lists = trial.lists(own_steps, model, fit.fitted, data)
                    own.settings = model.describe(fit.fitted)
                with own.timing("metrics_seconds", already=truth_seconds):
                    own.keep(own_steps, trial.accuracy(own_steps, lists))
                    own.note(**trial.beyond_accuracy(own_steps, lists))
                if observe and len(own.tables) == 1:
                    observe(own_steps, trial, candidate, lists, fit)

    split = score_folds(steps, folds, score)
    counts = steps.rows(
        "evaluation/ranking/skipped",
        tested=tested.relation(steps),
        judged=scores[candidates[0]].relation(steps),
    )
    return scores, asked | {"split": split} | counts.first


def _terms(steps: Steps, trial: Trial) -> dict[str, str]:
    """What counts as a hit, and what a list may repeat, in words."""
    rules, target = trial.rules, target_types(steps, trial.data.encoding.types)
    repeats = "never" if rules.repeat_after_days is None else f"after {rules.repeat_after_days:g} days"
    if trial.fold.cart_size:
        repeats = "never an item of the cart"
    elif rules.repeats:
        repeats = "allowed"
    elif target:
        repeats += ", for any touched item" if rules.hide == "all" else ", for items with a target event"
    return {"target": ", ".join(sorted(target)) or "every positive event", "repeats": repeats}


def summarize(
    steps: Steps, scores: dict[Candidate, Scores], baseline: Candidate, metric: str
) -> list[dict[str, Any]]:
    """One record for each candidate, in the order given."""
    records = []
    for candidate, own in scores.items():
        accuracy = steps.rows(
            "evaluation/ranking/summary",
            scores=own.relation(steps),
            metrics=ACCURACY,
            apart=list(map(Sql, APART)),
        )
        gained = {} if candidate is baseline else gain(steps, own, scores[baseline], metric)
        records.append(candidate.record(metric, own.settings) | accuracy.first | own.means() | gained)
    return records
