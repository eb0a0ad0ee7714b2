"""Factors and biases fitted to the known ratings alone (Koren, Bell and Volinsky 2009).

Both biases are factors, so that a prediction is a plain dot product. An item has 1 as its first factor, against the
user's bias. A user has 1 as their last factor, against the mean rating plus the item's bias.
"""

from dataclasses import dataclass

from sqlrec.execution.steps import Steps
from sqlrec.models.shared import factors
from sqlrec.models.shared.baseline import Baseline, current, known_ratings
from sqlrec.pipeline.interactions import Data, UserBatch
from sqlrec.pipeline.model import Fitted
from sqlrec.relations import Relation
from sqlrec.settings import setting

USUAL_FACTORS = 20


@dataclass(frozen=True)
class BiasedSettings:
    factors: int | None = setting(
        None, "How many. The default depends on fill.", low=1, high=factors.MOST_FACTORS
    )
    ridge: float = setting(
        13.0, "For known-only: the penalty on factors, in standard deviations of rating.", low=0.001
    )
    bias_ridge: float = setting(
        4.0, "For known-only: the penalty on biases, in ratings at the mean.", low=0.001
    )
    iterations: int = setting(
        4, "For known-only: the rounds of alternating least squares.", low=1, high=1_000
    )


def _entries(steps: Steps, pairs: Relation) -> Relation:
    ratings = known_ratings(steps, pairs)
    return steps.columns("entries", ratings, user_key="user_key", item_key="item_key", amount="rating")


def fit(steps: Steps, data: Data, settings: BiasedSettings, non_negative: bool = False) -> Fitted:
    import numpy as np

    from sqlrec.models.shared import solvers

    matrix = factors.fetch_matrix(steps, _entries(steps, data.opinions))
    mean, spread = (matrix.data.mean(), matrix.data.std()) if matrix.nnz else (0, 0)
    matrix.data -= mean
    # In units of the spread, the same ridge suits a scale of 1 to 5 and one of 0 to 100.
    ridges = [settings.bias_ridge] + [settings.ridge * float(spread or 1)] * (
        settings.factors or USUAL_FACTORS
    )
    sweeps = factors.SWEEPS if non_negative else 0
    items, biases = solvers.biased_factors(matrix, np.array(ridges), settings.iterations, sweeps)
    rated = factors.used_items(matrix)
    unrated = np.ones(len(items), bool)
    unrated[rated] = False
    items[unrated] = 0
    histories = _entries(steps, current(steps, data.everyone))
    known = factors.fetch_matrix(steps, histories, len(items))
    users = solvers.least_squares(known, items, mean + biases, np.array(ridges), sweeps)
    tables = factors.store_users(
        steps, histories, np.column_stack([users, np.diff(known[:, rated].indptr) > 0])
    )
    tables["items"] = factors.store_items(steps, np.column_stack([items, mean + biases]), rated)
    # For pairs that the factors know nothing about.
    overall = steps.upload("mean", {"mean": np.array([float(mean)])})
    item_biases = steps.upload("item_biases", {"item_key": rated, "bias": biases[rated]})
    tables |= Baseline("baseline", overall, item_biases).tables()
    return Fitted(tables, {"factors": len(ridges) - 1, "ridges": ridges, "non_negative": non_negative})


def beside(
    own: Fitted, steps: Steps, data: Data, settings: BiasedSettings, non_negative: bool = False
) -> Fitted:
    """A fit that makes lists, with a member "ratings" that predicts them."""
    rated = fit(steps.within("ratings"), data, settings, non_negative)
    tables = own.tables | Baseline.of(steps, rated.tables).tables()
    return Fitted.of_members({"ratings": rated}, Fitted(tables, own.notes))


def user_factors(steps: Steps, fitted: Fitted, batch: UserBatch) -> Relation:
    known, notes = _entries(steps, current(steps, batch)), fitted.notes
    return factors.solved_users(steps, fitted, known, notes["ridges"], notes.get("non_negative", False))


def pulls(steps: Steps, fitted: Fitted, batch: UserBatch) -> Relation:
    """The errors on a user's own ratings. At the solution, their factors are the sum of error * item / ridge."""
    known, users = _entries(steps, current(steps, batch)), user_factors(steps, fitted, batch)
    scores = steps.view(
        "own_scores", "models/shared/factors/dot_products", pairs=known, users=users, items=fitted["items"]
    )
    return steps.view("errors", "models/shared/factors/errors", ratings=known, scores=scores)
