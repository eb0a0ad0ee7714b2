"""Non-negative matrix factorisation (Lee and Seung 1999): each user is a mix of a few tastes."""

from dataclasses import dataclass

from sqlrec.dialects import Sql
from sqlrec.execution.product import TopK
from sqlrec.execution.steps import Steps
from sqlrec.models.shared import factors
from sqlrec.pipeline.interactions import Data, UserBatch
from sqlrec.pipeline.model import Fitted
from sqlrec.settings import setting

MOST_BY_DEFAULT = 64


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
        return Fitted(tables | factors.store_users(steps, histories, users), {"factors": items.shape[1]})

    def user_factors(self, steps: Steps, fitted: Fitted, batch: UserBatch) -> Sql:
        return factors.solved_users(steps, fitted, factors.utilities(steps, batch.history))

    def contributions(self, steps: Steps, fitted: Fitted, batch: UserBatch, pairs: Sql, top_k: TopK) -> Sql:
        pulls = factors.utilities(steps, batch.history)
        return self.explained(steps, fitted, batch, pairs, pulls, in_proportion=True)


MODEL = Nmf
