"""Learn on validation at which lengths of history one model should take over from another."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import accumulate

from sqlrec.config import Rules
from sqlrec.errors import EngineError, SqlrecError
from sqlrec.execution.steps import Steps
from sqlrec.pipeline.interactions import Data
from sqlrec.pipeline.model import Model
from sqlrec.pipeline.notices import quiet
from sqlrec.pipeline.split_options import Split
from sqlrec.pipeline.splits import make_folds
from sqlrec.pipeline.trial import Training, Trial

LEAST_USERS = 200
MOST_USERS = 20_000


def learn_thresholds(steps: Steps, data: Data, switch: Model, members: Sequence[Model]) -> list[float] | None:
    """None if too few users have something to hold out."""
    shape = data.encoding.shape
    if not (data.event_count and shape.user):
        return None
    split = Split("last" if shape.time else "random")
    rules = Rules(hide=switch.hide, repeats=switch.repeats, exclude_users=list(data.encoding.excluded_users))
    with quiet(), steps.temporary():
        try:
            fold = next(
                make_folds(steps, data.source, split, switch.events, switch.repeats, hide=switch.hide)
            )
            trial = Trial(steps, Training(steps, fold, rules), switch.events, switch.n)
        except EngineError:
            raise
        except SqlrecError:
            # No split leaves anyone to judge.
            return None
        trial.judged = trial.of_users(steps, trial.judged, trial.sample(steps, MOST_USERS))
        if steps.count(trial.judged) < LEAST_USERS:
            return None
        return best_thresholds([_ndcg_by_history(steps.within(each.name), trial, each) for each in members])


def _ndcg_by_history(steps: Steps, trial: Trial, model: Model) -> dict[int, float]:
    data = trial.training.under(model.events)
    with steps.temporary():
        # What a cache held would be freed with this fit.
        fitted = model.fit(steps, replace(data, cache={}))
        accuracy = trial.accuracy(steps, trial.lists(steps, model, fitted, data))
        found = steps.rows("models/switch/ndcg_by_history", accuracy=accuracy)
    return {int(history): float(ndcg) for history, ndcg in found.values}


def best_thresholds(gains: Sequence[Mapping[int, float]]) -> list[float]:
    """The thresholds with the highest total, given what each member gains at each length of history.

    Of equals, the lowest win. Two equal thresholds leave the member between them with no users.
    """
    lengths = sorted(gains[0])
    starts = [*lengths, lengths[-1] + 1]
    # For each start: the best total of the members so far on all shorter histories, and its thresholds.
    best: list[tuple[float, list[float]]] = [
        (total, []) for total in accumulate(map(gains[0].__getitem__, lengths), initial=0.0)
    ]
    for gain in gains[1:]:
        best[0] = (0.0, [*best[0][1], starts[0]])
        for place, length in enumerate(lengths):
            taken_over = (best[place][0] + gain[length], best[place][1])
            left = (best[place + 1][0], [*best[place + 1][1], starts[place + 1]])
            best[place + 1] = max(taken_over, left, key=lambda option: option[0])
    return [float(start) for start in best[-1][1]]
