"""A model that is a table of links from item to item, wherever they come from."""

from dataclasses import dataclass
from typing import ClassVar

from sqlrec.execution.product import Product, SparseMatrix, TopK
from sqlrec.execution.steps import Steps
from sqlrec.pipeline.interactions import Data, UserBatch
from sqlrec.pipeline.model import Fitted, Model
from sqlrec.pipeline.neighbors import with_together
from sqlrec.relations import Relation
from sqlrec.settings import setting


@dataclass(frozen=True)
class LinkSettings:
    k: int = setting(100, "How many neighbours to keep for each item.", low=1, high=100_000)


class LinkModel(Model):
    """An item scores the sum of its links from the user's history. `fit` must keep the tables of `nearest`."""

    Settings: ClassVar[type] = LinkSettings

    def nearest(self, steps: Steps, links: Relation, data: Data) -> dict[str, Relation]:
        """Each item's strongest links, from (item_key, similar_key, score)."""
        usable = steps.view("usable_links", "models/own/links", links=links, items=data.items)
        best = steps.keep_best("nearest", usable, TopK(self.settings.k, "item_key", "similar_key"))
        return {"nearest": best, "scale": steps.scale("scale", best, "score", ranked=True)}

    def product(self, steps: Steps, fitted: Fitted, batch: UserBatch) -> Product:
        links = SparseMatrix(fitted["nearest"], "similar_key", "item_key", "score")
        return Product(batch.matrix(), links, scale=fitted["scale"])

    def similar_items(self, steps: Steps, fitted: Fitted, data: Data) -> Relation:
        return with_together(steps, fitted["nearest"], data.item_users)
