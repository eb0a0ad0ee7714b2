"""The default model: a blend of the signals that the data supports, with weights learned on validation."""

import logging
from dataclasses import asdict, replace
from functools import cache, partial
from typing import Any, ClassVar

from sqlrec.dialects import Sql
from sqlrec.errors import SqlrecError
from sqlrec.execution.product import Product, TopK
from sqlrec.execution.steps import Steps
from sqlrec.models.auto.blend import (
    UserFeatures,
    blend,
    blend_product,
    features_for_scoring,
    views_of,
    with_late_items,
)
from sqlrec.models.auto.causes import largest_causes
from sqlrec.models.auto.funnel import Funnel
from sqlrec.models.auto.related import related_items
from sqlrec.models.auto.settings import (
    FIXED_BOOSTS,
    FIXED_CART_WEIGHTS,
    FIXED_FUNNEL,
    FIXED_FUNNEL_BOOST,
    FIXED_WEIGHTS,
    TIMED_FEATURES,
    AutoSettings,
    supported,
)
from sqlrec.models.auto.signals import Tables, fit_signals
from sqlrec.models.auto.survey import Survey, survey
from sqlrec.pipeline.interactions import Data, UserBatch
from sqlrec.pipeline.model import Fitted, Model, changed
from sqlrec.pipeline.popularity import rank_popular
from sqlrec.pipeline.source import Source
from sqlrec.relations import Relation

log = logging.getLogger("sqlrec")


class Auto(Model):
    """Its notes hold "used", the settings of its tables, and "choice", which the next build starts from."""

    Settings = AutoSettings
    settings: AutoSettings
    required_events: ClassVar[dict[str, Any]] = {"occasions": True}
    # Beside its fit, reasons cost little.
    pairs_for_reasons = 100_000_000
    bytes_per_event = 60
    events_to_fill_buffers = 50_000

    def check(self) -> None:
        self.settings.check()
        for name in self.settings.signals:
            self.resolve(name)

    @property
    def reads_only_source(self) -> bool:
        return not self.settings.signals

    def fit(self, steps: Steps, data: Data) -> Fitted:
        stored = self.previous.get("choice")
        found = survey(steps, data, self, stored)
        choice = None if self.settings.weights else self._choice(steps, data, found, stored)
        used = self._within_reach(AutoSettings(**choice["settings"]) if choice else self.settings, found)
        terms = [*used.weights, *used.cart_weights]
        signals = fit_signals(steps, data, used, terms, self.resolve)
        tables = blend(steps, signals, used)
        if used.funnel:
            tables |= Funnel(steps, used).fit(data, tables["boosts"])
        if used.cart_weights:
            cart = blend(steps.within("cart"), signals, used.for_carts())
            tables |= {"cart_blended": cart["blended"], "cart_boosts": cart["boosts"]}
        # Similar items come from the same links, but only a build asks for them.
        data.cache["related", tables["blended"]] = cache(partial(related_items, steps, data, signals))
        return Fitted(tables, {"used": asdict(used), "choice": choice})

    def _choice(self, steps: Steps, data: Data, found: Survey, stored: Any) -> Any:
        change = found.change_since(stored, self) if stored and found.is_measured else None
        if stored and not change:
            log.info("%s reuses its stored choice. `sqlrec tune` chooses again.", self.name)
            return stored
        if not found.is_measured:
            log.info("%s has no stored choice, so it uses fixed settings.", self.name)
            return None
        # Scoring must start quickly, and this brings in numpy and scipy.
        from sqlrec.models.auto.choosing import choose
        from sqlrec.models.auto.validation import obstacle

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
        if "together" in found.parts and not (settings.cart_weights or self.settings.weights):
            settings = replace(settings, cart_weights=FIXED_CART_WEIGHTS, cart_boosts=FIXED_BOOSTS)
        if "funnel" not in found.parts:
            settings = replace(settings, funnel={}, funnel_boost=0.0)
        elif not settings.funnel:
            settings = replace(settings, funnel=FIXED_FUNNEL, funnel_boost=FIXED_FUNNEL_BOOST)
        weights = supported(settings.weights, found.parts)
        if not views_of(weights):
            raise SqlrecError(
                f"The weights of {self.name} need a term that goes from item to item, such as graph."
            )
        cart_weights = supported(settings.cart_weights, found.parts)
        has_ease = "ease" in found.parts
        days = found.trend_days and (settings.trend_days or found.trend_days)

        def usable(boosts: dict[str, float]) -> dict[str, float]:
            lacking = [*(() if days else TIMED_FEATURES), *(() if has_ease else ["predictability"])]
            return {feature: power for feature, power in boosts.items() if feature not in lacking}

        return replace(
            settings,
            weights=weights,
            boosts=usable(settings.boosts),
            repeat_boosts=usable(settings.repeat_boosts),
            cart_weights=cart_weights,
            cart_boosts=usable(settings.cart_boosts),
            trend_days=days,
        )

    def with_late_items(self, steps: Steps, fitted: Fitted, source: Source, items: Relation) -> Tables:
        used = AutoSettings(**fitted.notes["used"])
        late = with_late_items(steps, fitted.tables, used, source, items, self.resolve)
        if "cart_boosts" in fitted.tables:
            cart = {name: fitted[f"cart_{name}"] for name in ("blended", "boosts")}
            found = with_late_items(steps.within("cart"), cart, used.for_carts(), source, items, self.resolve)
            late |= {f"cart_{name}": table for name, table in found.items()}
        return late

    def product(self, steps: Steps, fitted: Fitted, batch: UserBatch) -> Product:
        tables, used = _blend_for(fitted, batch)
        product = blend_product(steps, tables, used, _features(steps, tables, used, batch))
        if not used.funnel:
            return product
        funnel = Funnel(steps, used)
        return funnel.product(tables, funnel.touches_to_score(tables, batch), product)

    def rank(self, steps: Steps, fitted: Fitted, batch: UserBatch, top_k: TopK) -> Relation:
        if _blend_for(fitted, batch)[1].as_popular:
            return rank_popular(steps, batch.encoding.items, batch.users, top_k)
        return super().rank(steps, fitted, batch, top_k)

    def contributions(
        self, steps: Steps, fitted: Fitted, batch: UserBatch, pairs: Relation, top_k: TopK
    ) -> Relation:
        tables, used = _blend_for(fitted, batch)
        if used.as_popular:
            return steps.view(
                "causes", "models/popular/contributions", pairs=pairs, items=batch.encoding.items
            )
        user_features = _features(steps, tables, used, batch)
        product = blend_product(steps, tables, used, user_features)
        of_blend = partial(
            steps.view, "causes", "models/auto/causes", user_features=user_features, tables=tables
        )
        if not used.funnel:
            return of_blend(
                terms=steps.view(
                    "terms", "lists/contributions", product=product, pairs=pairs, kind="inner_key"
                )
            )
        funnel = Funnel(steps, used)
        touches = funnel.touches_to_score(tables, batch)
        product = funnel.product(tables, touches, product)
        terms = steps.table("terms", "lists/contributions", product=product, pairs=pairs, kind="inner_key")
        causes = of_blend(terms=funnel.view("blend_terms", terms=terms))
        return funnel.view(
            "causes", causes=causes, terms=terms, touches=touches, target=tables["funnel_target"]
        )

    def main_causes(self, steps: Steps, fitted: Fitted, batch: UserBatch, pairs: Relation) -> Relation | None:
        tables, used = _blend_for(fitted, batch)
        if used.as_popular:
            return None
        funnel = Funnel(steps, used)
        touched = (funnel, funnel.touches_to_score(tables, batch)) if used.funnel else None
        features, product = _features(steps, tables, used, batch), self.product(steps, fitted, batch)
        return largest_causes(steps, tables, features, product, pairs, touched)

    def leading_causes(
        self, steps: Steps, fitted: Fitted, batch: UserBatch, pairs: Relation, top_k: TopK
    ) -> Relation:
        tables, used = _blend_for(fitted, batch)
        through_others = "similar_users" in used.weights and not (used.as_popular or used.funnel)
        # For one user, there is too little work to save any.
        if not through_others or (steps.known_count(batch.users) or 1) == 1:
            return self.contributions(steps, fitted, batch, pairs, top_k)
        features = _features(steps, tables, used, batch)
        product = blend_product(steps, tables, used, features)
        terms = steps.table("terms", "lists/contributions", product=product, pairs=pairs, kind="inner_key")
        causes = {"terms": terms, "tables": tables, "user_features": features}
        contenders = steps.table(
            "contenders",
            "models/auto/contenders",
            direct=steps.table("direct", "models/auto/causes", only_direct=True, **causes),
            terms=terms,
            people=dict(features.people)[Sql("similar_users")],
            histories=features.histories,
            weights=tables["user_item_weights"],
        )
        return steps.view("causes", "models/auto/causes", contenders=contenders, **causes)

    def similar_items(self, steps: Steps, fitted: Fitted, data: Data) -> Relation:
        related: Relation = data.cache["related", fitted["blended"]]()
        return related

    def describe(self, fitted: Fitted | None = None) -> dict[str, Any]:
        return changed(super().describe() | (fitted.notes["used"] if fitted else {}), asdict(AutoSettings()))


def _features(steps: Steps, tables: Tables, used: AutoSettings, batch: UserBatch) -> UserFeatures:
    """The lists and their reasons share them."""
    known: UserFeatures | None = batch.cache.get(tables["blended"])
    if not (known and steps.holds(known.histories)):
        known = batch.cache[tables["blended"]] = features_for_scoring(steps, tables, used, batch)
    return known


def _blend_for(fitted: Fitted, batch: UserBatch) -> tuple[Tables, AutoSettings]:
    """The tables and the settings that score `batch`."""
    used = AutoSettings(**fitted.notes["used"])
    if batch.is_cart or not (batch.events and batch.encoding.typed):
        # Nothing in it is on the way to the target.
        used = replace(used, funnel={})
    if batch.is_cart and used.cart_weights:
        return fitted.tables | {"blended": fitted["cart_blended"]}, used.for_carts()
    return fitted.tables, used


MODEL = Auto
