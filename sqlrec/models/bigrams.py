"""Rules with one item on each side: item-knn, with confidence as the similarity and the best rule as the score."""

from dataclasses import asdict, dataclass
from typing import Any

from sqlrec.config import EventSettings
from sqlrec.models.item_knn import ItemKnn, ItemKnnSettings
from sqlrec.settings import setting


@dataclass(frozen=True)
class BigramSettings:
    min_count: int = setting(1, "How many users, or baskets, must have both items.", low=1)
    min_confidence: float = setting(0.0, "The confidence that a rule needs.", low=0, high=1)
    k: int = setting(100, "How many rules to keep for each item.", low=1, high=1_000_000)


class Bigrams(ItemKnn):
    Settings = BigramSettings

    def __init__(self, name: str, settings: BigramSettings, events: EventSettings, resolve: Any) -> None:
        self.own_settings = settings
        preset = ItemKnnSettings(
            similarity="confidence",
            aggregation="max",
            k=settings.k,
            min_count=settings.min_count,
            threshold=settings.min_confidence,
        )
        super().__init__(name, preset, events, resolve)

    def describe(self) -> dict[str, Any]:
        preset = asdict(self.settings)
        events = {name: value for name, value in super().describe().items() if name not in preset}
        return asdict(self.own_settings) | events


MODEL = Bigrams
