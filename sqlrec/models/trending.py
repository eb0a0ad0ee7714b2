"""What is popular now: each user of an item counts for less as time passes."""

from dataclasses import dataclass

from sqlrec.errors import SqlrecError
from sqlrec.execution.steps import Steps
from sqlrec.models.popular import Popular
from sqlrec.pipeline.interactions import Data
from sqlrec.pipeline.model import Fitted
from sqlrec.settings import setting


@dataclass(frozen=True)
class TrendingSettings:
    trend_days: float = setting(14.0, "A user counts half after this many days.", low=1e-6)


class Trending(Popular):
    Settings = TrendingSettings
    settings: TrendingSettings

    def fit(self, steps: Steps, data: Data) -> Fitted:
        if not data.encoding.shape.time:
            raise SqlrecError(f"{self.name} needs events with times. Name the column with --time-column.")
        popular_items = steps.table(
            "popular_items",
            "models/trending/popularity",
            interactions=data.interactions,
            facts=data.encoding.facts,
            days=self.settings.trend_days,
        )
        return Fitted({"popular_items": popular_items})


MODEL = Trending
