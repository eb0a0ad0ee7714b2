"""Non-negative matrix factorisation (Lee and Seung 1999): each user is a mix of a few tastes."""

from dataclasses import dataclass

from sqlrec.errors import SqlrecError
from sqlrec.execution.product import TopK
from sqlrec.execution.steps import Steps
from sqlrec.models.shared import biased_factors, factors
from sqlrec.pipeline.interactions import Data, UserBatch
from sqlrec.pipeline.model import Fitted
from sqlrec.relations import Relation
from sqlrec.settings import setting

MOST_BY_DEFAULT = 64
# Half of svd's, since a factor that cannot be negative is held back already.
RATING_RIDGE = 6.5


@dataclass(frozen=True)
class NmfSettings:
    factors: int | None = setting(
        None, "How many. Default: from 2 to 64, by the size of the data.", low=1, high=factors.MOST_FACTORS
    )
    iterations: int = setting(50, "The most rounds of coordinate descent.", low=1, high=10_000)


class Nmf(factors.FactorModel):
    Settings = NmfSettings
    settings: NmfSettings

    def fit(self, steps: Steps, data: Data) -> Fitted:
        self.check_engine(steps)
        import numpy as np

        from sqlrec.models.shared import solvers

        matrix = factors.fetch_matrix(steps, factors.utilities(steps, data.interactions))
        rank = factors.factor_count(self.settings.factors, MOST_BY_DEFAULT, matrix)
        items = solvers.nmf(matrix, rank, self.settings.iterations)
        histories = factors.utilities(steps, data.everyone.history)
        users = solvers.non_negative_users(
            factors.fetch_matrix(steps, histories, len(items)), items, factors.SWEEPS
        )
        gram = np.pad(items.T @ items, ((1, 0), (0, 0)))
        tables = {
            "items": factors.store_items(steps, items, factors.used_items(matrix)),
            "gram": steps.upload("gram", solvers.as_rows("other", gram, np.arange(1, len(gram)))),
        }
        own = Fitted(tables | factors.store_users(steps, histories, users), {"factors": items.shape[1]})
        if not data.encoding.shape.rating:
            return own
        # Lists take a gap as 0, which would drag every predicted rating down.
        of_ratings = biased_factors.BiasedSettings(self.settings.factors, RATING_RIDGE)
        return biased_factors.beside(own, steps, data, of_ratings, non_negative=True)

    def user_factors(self, steps: Steps, fitted: Fitted, batch: UserBatch) -> Relation:
        return factors.solved_users(steps, fitted, factors.utilities(steps, batch.history))

    def contributions(
        self, steps: Steps, fitted: Fitted, batch: UserBatch, pairs: Relation, top_k: TopK
    ) -> Relation:
        pulls = factors.utilities(steps, batch.history)
        return self.explained(steps, fitted, batch, pairs, pulls, in_proportion=True)

    def predict(self, steps: Steps, fitted: Fitted, batch: UserBatch, pairs: Relation) -> Relation:
        if "members" not in fitted.notes:
            raise SqlrecError(f"{self.name} predicts ratings only after a build on events that have them.")
        rated = fitted.member("ratings")
        users = biased_factors.user_factors(steps, rated, batch)
        return factors.predictions(steps, pairs, users, rated["items"])


MODEL = Nmf
