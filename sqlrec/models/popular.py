"""Best-sellers: the items with the most users. The baseline."""

from sqlrec.execution.product import TopK
from sqlrec.execution.steps import Steps
from sqlrec.pipeline.fallback import guest_interactions
from sqlrec.pipeline.interactions import Data, UserBatch
from sqlrec.pipeline.model import Fitted, Model
from sqlrec.pipeline.popularity import rank_popular
from sqlrec.relations import Relation


class Popular(Model):
    def fit(self, steps: Steps, data: Data) -> Fitted:
        popular_items = steps.table(
            "popular_items",
            "models/popular/popularity",
            interactions=data.interactions,
            guests=guest_interactions(steps, data),
            weighted=data.encoding.weighted,
        )
        return Fitted({"popular_items": popular_items})

    def rank(self, steps: Steps, fitted: Fitted, batch: UserBatch, top_k: TopK) -> Relation:
        return rank_popular(steps, fitted["popular_items"], batch.users, top_k)

    def fallback(self, steps: Steps, fitted: Fitted, data: Data) -> Relation:
        return fitted["popular_items"]

    def contributions(
        self, steps: Steps, fitted: Fitted, batch: UserBatch, pairs: Relation, top_k: TopK
    ) -> Relation:
        return steps.view(
            "contributions", "models/popular/contributions", pairs=pairs, items=fitted["popular_items"]
        )


MODEL = Popular
