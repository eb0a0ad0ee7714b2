"""The rating task: every candidate's predictions on every fold, beside each item's mean rating."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from sqlrec.commands.answers.predict import predictions
from sqlrec.commands.evaluate.candidates import Candidate
from sqlrec.commands.evaluate.scores import Scores, gain
from sqlrec.config import EventSettings, Rules
from sqlrec.errors import EngineError, SqlrecError
from sqlrec.execution.runner import Runner
from sqlrec.execution.steps import Steps
from sqlrec.pipeline.interactions import Data
from sqlrec.pipeline.model import Model
from sqlrec.pipeline.splits import EmptyFold, Fold, score_folds
from sqlrec.pipeline.trial import Training, held_out
from sqlrec.relations import Relation, Statement

log = logging.getLogger("sqlrec")

#: What the crowd thinks of an item: to ratings what `popular` is to lists.
BASELINE = "item-mean"


def score_predictions(
    steps: Runner,
    folds: Iterable[Fold],
    candidates: Sequence[Candidate],
    events: EventSettings,
    rules: Rules,
    were_named: bool,
) -> tuple[dict[Candidate, Scores], str]:
    """Each candidate's errors, and the split in words. One that cannot predict is an error if it was named."""
    scores = {candidate: Scores() for candidate in candidates}

    def score(fold: Fold) -> None:
        training = Training(steps, fold, rules)
        truth = _truth(steps, training.under(events), fold)
        pairs = steps.table("asked", "evaluation/rating/pairs", events=fold.test)
        for candidate, own in list(scores.items()):
            model, own_steps = candidate.model, steps.within(candidate.model.name)
            data = replace(training.under(model.events), cache={})
            try:
                with steps.temporary(), own.timing("seconds"):
                    own.keep(own_steps, _errors(own_steps, model, data, pairs, truth))
            except SqlrecError as error:
                del scores[candidate]
                if were_named or isinstance(error, EngineError) or len(scores) < 2:
                    raise
                log.info("Leaving out %s: %s", candidate.label, error)

    return scores, score_folds(steps, folds, score)


def _truth(steps: Steps, data: Data, fold: Fold) -> Relation:
    if not data.encoding.shape.rating:
        raise SqlrecError(
            "--task rating needs ratings to learn from, and these events have none. "
            "Name their column with --rating-column."
        )
    test = held_out(steps, data, fold.test)
    truth = steps.table("truth", "evaluation/rating/truth", test=test, seen=data.everyone.seen)
    if not steps.count(truth):
        raise EmptyFold(
            f"The split ({fold.description}) holds out no rating. Hold out more, or try another --split."
        )
    return truth


def _errors(steps: Steps, model: Model, data: Data, pairs: Relation, truth: Relation) -> Statement:
    if type(model) is Model:
        found = steps.view(
            "means",
            "evaluation/rating/item_means",
            interactions=data.everyone.seen,
            truth=truth,
            name=BASELINE,
        )
    else:
        found = predictions(steps, model, model.fit(steps, data), data, pairs)
    return steps.render("evaluation/rating/errors", truth=truth, predictions=found, name=model.name)


def summarize(
    steps: Steps, scores: dict[Candidate, Scores], baseline: Candidate, metric: str
) -> list[dict[str, Any]]:
    """One record for each candidate, in the order given. A gain is a fall in the error."""
    records: dict[Candidate, dict[str, Any]] = {
        candidate: candidate.record(metric)
        | steps.rows("evaluation/rating/summary", scores=own.relation(steps)).first
        | own.means()
        for candidate, own in scores.items()
    }
    for candidate, record in records.items():
        if candidate is baseline:
            continue
        if metric == "mae":
            record |= gain(steps, scores[baseline], scores[candidate], "absolute_error")
        else:
            # a - b = (a^2 - b^2) / (a + b), and squared errors are what can be averaged.
            scale = 1 / (record["rmse"] + records[baseline]["rmse"] or 1)
            record |= gain(steps, scores[baseline], scores[candidate], "squared_error", scale)
    return list(records.values())
