"""Rules with one item on each side: item-knn, with confidence as the similarity and the best rule as the score."""

from dataclasses import dataclass
from typing import Any

from sqlrec.models.item_knn import ItemKnn, ItemKnnSettings
from sqlrec.pipeline.model import Fitted, Model
from sqlrec.settings import setting


@dataclass(frozen=True)
class BigramSettings:
    min_count: int = setting(1, "How many users, or baskets, must have both items.", low=1)
    min_confidence: float = setting(0.0, "The confidence that a rule needs.", low=0, high=1)
    k: int = setting(100, "How many rules to keep for each item.", low=1, high=1_000_000)


class Bigrams(ItemKnn):
    Settings = BigramSettings

    @property
    def choices(self) -> ItemKnnSettings:
        own: Any = self.settings
        return ItemKnnSettings(
            similarity="confidence",
            aggregation="max",
            k=own.k,
            min_count=own.min_count,
            threshold=own.min_confidence,
        )

    def describe(self, fitted: Fitted | None = None) -> dict[str, Any]:
        return Model.describe(self)


MODEL = Bigrams
