"""The default model: a blend of the signals that the data supports, with weights learned on validation."""

import logging
from dataclasses import asdict, replace
from typing import Any, ClassVar

from sqlrec.dialects import Sql
from sqlrec.errors import SqlrecError
from sqlrec.execution.product import Product, SparseMatrix, TopK
from sqlrec.execution.steps import Steps
from sqlrec.models.auto.blend import blend, blend_product, features_for_scoring, fit_signals, views_of
from sqlrec.models.auto.settings import FIXED_BOOSTS, FIXED_WEIGHTS, TRENDS, AutoSettings, supported
from sqlrec.models.auto.survey import Survey, survey
from sqlrec.pipeline.interactions import Data, UserBatch
from sqlrec.pipeline.model import FALLBACK_NEIGHBORS, Fitted, Model, changed
from sqlrec.pipeline.neighbors import with_together
from sqlrec.pipeline.popularity import rank_popular

log = logging.getLogger("sqlrec")


class Auto(Model):
    """Its notes hold "used", the settings of its tables, and "choice", which the next build starts from."""

    Settings = AutoSettings
    settings: AutoSettings
    required_events: ClassVar[dict[str, Any]] = {"occasions": True}

    def check(self) -> None:
        self.settings.check()

    def fit(self, steps: Steps, data: Data) -> Fitted:
        stored = self.previous.get("choice")
        found = survey(steps, data, self, stored and stored["latest"])
        if not steps.in_process:
            log.info(
                "%s keeps to the signals that run as SQL here, so the graph stands in for ease.", self.name
            )
        choice = None if self.settings.weights else self._choice(steps, data, found, stored)
        used = self._within_reach(AutoSettings(**choice["settings"]) if choice else self.settings, found)
        signals = fit_signals(steps, data, used, used.weights, self.resolve)
        tables = blend(steps, signals, used)
        steps.free(signals["links"])
        return Fitted(tables, {"used": asdict(used), "choice": choice})

    def _choice(self, steps: Steps, data: Data, found: Survey, stored: Any) -> Any:
        change = found.change_since(stored, self) if stored and steps.has_data else None
        if stored and not change:
            log.info("%s reuses its stored choice. `sqlrec tune` chooses again.", self.name)
            return stored
        if not steps.has_data:
            log.info("%s has no stored choice, so it uses fixed settings.", self.name)
            return None
        # Scoring must start quickly, and this brings in numpy and scipy.
        from sqlrec.models.auto.choosing import choose, obstacle

        if change:
            log.info("%s chooses again: %s.", self.name, change)
        if not (outcome := choose(steps, data, self, found, [self.settings])):
            why = obstacle(data, self, found)
            log.info("%s has too little to validate on, so it uses fixed settings: %s.", self.name, why)
            return None
        log.info("%s chose %s", self.name, outcome)
        return found.choice(outcome.best.settings, self)

    def _within_reach(self, settings: AutoSettings, found: Survey) -> AutoSettings:
        """`settings` with only the terms and features that can be worked out here."""
        if lost := sorted(name for name in settings.weights if not supported({name: 1}, found.parts)):
            log.info("%s leaves out %s, which it cannot work out here.", self.name, ", ".join(lost))
        if not settings.weights:
            settings = replace(settings, weights=FIXED_WEIGHTS, boosts=FIXED_BOOSTS)
        weights = supported(settings.weights, found.parts)
        if not views_of(weights):
            raise SqlrecError(
                f"The weights of {self.name} need a term that goes from item to item, such as graph."
            )
        days = found.trend_days and (settings.trend_days or found.trend_days)
        boosts = {
            feature: power for feature, power in settings.boosts.items() if days or feature not in TRENDS
        }
        return replace(settings, weights=weights, boosts=boosts, trend_days=days)

    def product(self, steps: Steps, fitted: Fitted, batch: UserBatch) -> Product:
        used = AutoSettings(**fitted.notes["used"])
        user_features = features_for_scoring(steps, fitted.tables, used, batch)
        return blend_product(steps, fitted.tables, used, user_features)

    def rank(self, steps: Steps, fitted: Fitted, batch: UserBatch, top_k: TopK) -> Sql:
        if AutoSettings(**fitted.notes["used"]).as_popular:
            return rank_popular(steps, batch.encoding.items, batch.users, top_k)
        return super().rank(steps, fitted, batch, top_k)

    def contributions(self, steps: Steps, fitted: Fitted, batch: UserBatch, pairs: Sql, top_k: TopK) -> Sql:
        used = AutoSettings(**fitted.notes["used"])
        if used.as_popular:
            return steps.view(
                "causes", "models/popular/contributions", pairs=pairs, items=batch.encoding.items
            )
        user_features = features_for_scoring(steps, fitted.tables, used, batch)
        product = blend_product(steps, fitted.tables, used, user_features)
        terms = steps.view("terms", "lists/contributions", product=product, pairs=pairs, kind="inner_key")
        return steps.view(
            "causes", "models/auto/causes", terms=terms, user_features=user_features, tables=fitted.tables
        )

    def similar_items(self, steps: Steps, fitted: Fitted, data: Data) -> Sql:
        views = views_of(fitted.notes["used"]["weights"])
        singles = steps.view("single_items", "models/auto/single_items", items=data.items, views=views)
        product = Product(
            SparseMatrix(singles, "item_key", "inner_key"),
            SparseMatrix(fitted["blended"], "item_key", "via_key", "weight"),
        )
        best = steps.top_k(
            "similar", product, TopK(FALLBACK_NEIGHBORS, "item_key", "similar_key", not_self=True)
        )
        return with_together(steps, best, SparseMatrix(data.interactions, "item_key", "user_key"))

    def describe(self, fitted: Fitted | None = None) -> dict[str, Any]:
        return changed(super().describe() | (fitted.notes["used"] if fitted else {}), asdict(AutoSettings()))


MODEL = Auto
