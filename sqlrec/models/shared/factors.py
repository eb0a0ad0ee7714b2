"""What `svd` and `nmf` share: a score is the dot product of a user's factors and an item's."""

from typing import TYPE_CHECKING, Any

from sqlrec.dialects import Sql
from sqlrec.errors import SqlrecError
from sqlrec.execution.product import TopK
from sqlrec.execution.steps import Steps
from sqlrec.models.shared.dense import best_items, dot_products, head_of, pulled
from sqlrec.pipeline.interactions import Data, UserBatch
from sqlrec.pipeline.model import Fitted, Model
from sqlrec.pipeline.neighbors import with_together
from sqlrec.relations import Relation

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from sqlrec.models.shared.solvers import Array

MOST_FACTORS = 500
# With too many factors for its data, a model gives back each history and predicts nothing.
FACTORS_PER_ROOT_OF_ENTRIES = 1 / 16
NEIGHBORS = 20
# Similar items come from this many of the most used, so that finding them is not quadratic.
NEIGHBOR_CANDIDATES = 20_000
# Of coordinate descent, when a user is folded in.
SWEEPS = 100


class FactorModel(Model):
    """Its fit has the table "items": (item_key, factor, weight)."""

    def user_factors(self, steps: Steps, fitted: Fitted, batch: UserBatch) -> Relation:
        """(user_key, factor, weight), from the histories as they are now."""
        raise NotImplementedError

    def check_engine(self, steps: Steps) -> None:
        if not steps.can.library_calls:
            raise SqlrecError(
                f"{self.name} solves for its factors in Python, on every interaction, so it runs only with "
                "`sqlrec build` on DuckDB. In a warehouse or as SQL alone, use item-knn."
            )

    def rank(self, steps: Steps, fitted: Fitted, batch: UserBatch, top_k: TopK) -> Relation:
        users = self.user_factors(steps, fitted, batch)
        scales = steps.table("scales", "models/shared/factors/scales", users=users)
        left = steps.view(
            "user_grid", "models/shared/factors/on_grid", factors=users, key=Sql("user_key"), scales=scales
        )
        right = steps.view(
            "item_grid", "models/shared/factors/on_grid", factors=fitted["items"], key=Sql("item_key")
        )
        best = best_items(steps, left, right, top_k, scales, batch.encoding.items)
        ranked = steps.table("ranked", "models/shared/factors/rescaled", best=best, scales=scales)
        steps.free(users)
        return ranked

    def similar_items(self, steps: Steps, fitted: Fitted, data: Data) -> Relation:
        directions = steps.view(
            "directions",
            "models/shared/factors/directions",
            items=fitted["items"],
            strengths=fitted.tables.get("strengths"),
        )
        grid = steps.table(
            "direction_grid", "models/shared/factors/on_grid", factors=directions, key=Sql("item_key")
        )
        product = dot_products(grid, head_of(steps, grid, NEIGHBOR_CANDIDATES), "item_key")
        nearest = steps.top_k("nearest", product, TopK(NEIGHBORS, "item_key", "similar_key", not_self=True))
        steps.free(grid)
        cosines = steps.view("cosines", "models/shared/factors/cosines", nearest=nearest)
        return with_together(steps, cosines, data.item_users)

    def explained(
        self,
        steps: Steps,
        fitted: Fitted,
        batch: UserBatch,
        pairs: Relation,
        pulls: Relation,
        ridges: list[float] | None = None,
        **more: Any,
    ) -> Relation:
        """Contributions, where a user's factors follow the sum of each (user_key, item_key, amount) of `pulls`."""
        users = self.user_factors(steps, fitted, batch)
        scores = steps.table(
            "scores", "models/shared/factors/dot_products", pairs=pairs, users=users, items=fitted["items"]
        )
        return steps.view(
            "contributions",
            "models/shared/factors/contributions",
            scores=scores,
            pulled=pulled(steps, scores, pulls, fitted["items"], ridges),
            history=batch.history,
            ridges=ridges,
            **more,
        )


def utilities(steps: Steps, pairs: Relation) -> Relation:
    """(user_key, item_key, amount) for the weights of what users liked."""
    return steps.view("utilities", "models/shared/factors/utilities", pairs=pairs)


def fetch_matrix(steps: Steps, entries: Relation, columns: int = 0) -> "csr_array":
    from sqlrec.models.shared import solvers

    return solvers.matrix_of(
        steps.arrays("models/shared/factors/entries", entries=entries, columns=columns), columns
    )


def used_items(matrix: "csr_array") -> "Array":
    import numpy as np

    return np.flatnonzero(np.bincount(matrix.indices))


def factor_count(wanted: int | None, most: int, matrix: "csr_array") -> int:
    return wanted or max(2, min(most, int(matrix.nnz**0.5 * FACTORS_PER_ROOT_OF_ENTRIES)))


def store_items(steps: Steps, factors: "Array", keys: "Array") -> Relation:
    from sqlrec.models.shared import solvers

    return steps.upload("item_factors", solvers.as_rows("item_key", factors, keys))


def store_users(steps: Steps, entries: Relation, factors: "Array") -> dict[str, Relation]:
    """Keep the factors that were solved for the histories in `entries`, so that `solved_users` can reuse them."""
    from sqlrec.models.shared import solvers

    marks = steps.view("marks", "models/shared/factors/fingerprints", entries=entries)
    histories = steps.table("histories", "models/shared/factors/distinct_histories", fingerprints=marks)
    rows = solvers.as_rows(
        "user_key", factors, steps.arrays("store/all_rows", relation=histories)["user_key"]
    )
    non_zero = rows["weight"] != 0
    users = steps.upload("stored_users", {name: column[non_zero] for name, column in rows.items()})
    return {"histories": histories, "users": users}


def solved_users(
    steps: Steps,
    fitted: Fitted,
    entries: Relation,
    ridges: list[float] | None = None,
    non_negative: bool = True,
) -> Relation:
    """Factors that take a solve: those stored, for a history that the build saw, and otherwise a solve in SQL.

    With `ridges` it is a ridge regression on the known entries; without, a fit to the whole row.
    """
    marks = steps.view("marks", "models/shared/factors/fingerprints", entries=entries)
    matches = steps.table(
        "matches", "models/shared/factors/matches", fingerprints=marks, histories=fitted["histories"]
    )
    return steps.table(
        "user_factors",
        "models/shared/factors/solved",
        entries=entries,
        matches=matches,
        fitted=fitted.tables,
        ridges=ridges,
        sweeps=SWEEPS if non_negative else 0,
    )


def predictions(steps: Steps, pairs: Relation, users: Relation, items: Relation) -> Relation:
    scores = steps.table(
        "scores", "models/shared/factors/dot_products", pairs=pairs, users=users, items=items
    )
    return steps.columns("predictions", scores, user_key="user_key", item_key="item_key", prediction="score")
