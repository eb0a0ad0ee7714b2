"""What is popular now: each user of an item counts for less as time passes."""

from dataclasses import dataclass

from sqlrec.errors import SqlrecError
from sqlrec.models.base import Fitted
from sqlrec.models.popular import Popular
from sqlrec.settings import setting
from sqlrec.stages.interactions import Data
from sqlrec.steps.base import Steps


@dataclass(frozen=True)
class TrendingSettings:
    trend_days: float = setting(14.0, "A user counts half after this many days.", low=1e-6)


class Trending(Popular):
    Settings = TrendingSettings
    settings: TrendingSettings

    def fit(self, steps: Steps, data: Data) -> Fitted:
        if not data.coding.shape.time:
            raise SqlrecError(f"{self.name} needs events with times. Name the column with --time-column.")
        chart = steps.table(
            "chart",
            "models/trending/chart",
            interactions=data.interactions,
            facts=data.coding.facts,
            days=self.settings.trend_days,
        )
        return Fitted({"chart": chart})


MODEL = Trending
