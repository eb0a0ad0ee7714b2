"""Item-based neighbours (Deshpande and Karypis 2004): score an item by its similarity to the user's own."""

from dataclasses import dataclass
from typing import Literal

from sqlrec.dialects import Sql
from sqlrec.interactions import Audience, Data
from sqlrec.models.base import Fitted, Model
from sqlrec.models.neighbors import SimilaritySettings, item_neighbors
from sqlrec.settings import setting
from sqlrec.steps.base import Steps
from sqlrec.steps.product import Product, Side


@dataclass(frozen=True)
class ItemKnnSettings(SimilaritySettings):
    aggregation: Literal["sum", "max"] = setting("sum", "How the similarities to a user's items make a score.")


class ItemKnn(Model):
    Settings = ItemKnnSettings
    settings: ItemKnnSettings

    def fit(self, steps: Steps, data: Data) -> Fitted:
        neighbors = item_neighbors(steps, data, self.settings)
        return Fitted({"neighbors": neighbors, "scale": steps.scale("scale", neighbors, "score")})

    def product(self, steps: Steps, fitted: Fitted, audience: Audience) -> Product:
        neighbors = Side(fitted["neighbors"], "similar_key", "item_key", "score")
        return Product(audience.side(), neighbors, self.settings.aggregation, scale=fitted["scale"])

    def similar_items(self, steps: Steps, fitted: Fitted, data: Data) -> Sql:
        return fitted["neighbors"]


MODEL = ItemKnn
