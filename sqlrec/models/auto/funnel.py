"""The funnel: what views, carts and the other steps before a target add to `auto`'s blend.

A stage is an event type, or a group of them. The funnel appends rows to both sides of the blend's product,
so a score is still one sum. Its SQL is in sql/models/auto/funnel/.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from sqlrec.dialects import Sql
from sqlrec.execution.product import Product, SparseMatrix, TopK
from sqlrec.execution.steps import Steps
from sqlrec.models.auto.blend import views_of
from sqlrec.models.auto.settings import FLOW_TERMS, OWN_TERMS, STAGES, TIMED_OWN_TERMS, AutoSettings
from sqlrec.models.auto.signals import Tables
from sqlrec.pipeline.interactions import Data, UserBatch
from sqlrec.relations import Relation

LINKS = 50


@dataclass(frozen=True)
class Funnel:
    steps: Steps
    settings: AutoSettings

    @property
    def stages(self) -> dict[str, int]:
        """Each stage's key."""
        return {name: key for key, name in enumerate(dict.fromkeys([*STAGES, *sorted(self.settings.funnel)]))}

    @property
    def own_terms(self) -> list[Sql]:
        return [Sql(term) for term in OWN_TERMS if self.settings.trend_days or term not in TIMED_OWN_TERMS]

    @property
    def view_of_blend(self) -> Sql:
        """The view of the history whose links a stage's weight applies to."""
        return views_of(self.settings.weights)[0]

    def table(self, name: str, /, **params: Any) -> Relation:
        return self.steps.table(f"funnel_{name}", f"models/auto/funnel/{name}", stages=self.stages, **params)

    def view(self, name: str, /, **params: Any) -> Relation:
        return self.steps.view(f"funnel_{name}", f"models/auto/funnel/{name}", stages=self.stages, **params)

    def touches(self, batch: UserBatch) -> Relation:
        assert batch.events
        encoding = batch.encoding
        return self.table(
            "touches",
            events=encoding.in_effect(self.steps, batch.events),
            users=batch.users,
            history=batch.history,
            items=encoding.items,
            facts=encoding.facts,
            settings=encoding.settings,
            types=[name for name in self.stages if name not in STAGES],
            timed=bool(self.settings.trend_days),
        )

    def signals(self, data: Data, touches: Relation, linked: Iterable[str]) -> Tables:
        """From everyone's `touches`: the items' conversion rates, and links to the target from the `linked` stages."""
        touches = self.view("learned", touches=touches, crawlers=data.crawlers)
        starts = self.table(
            "walks", touches=touches, names=list(linked), power=self.settings.graph_from_power
        )
        ends = self.table("walks", touches=touches, names=["target"], power=self.settings.graph_to_power)
        walks = Product(
            SparseMatrix(starts, "node_key", "user_key", "weight"),
            SparseMatrix(ends, "item_key", "user_key", "weight"),
        )
        top_k = TopK(LINKS, "node_key", "item_key", excluded=self.view("selves", walks=starts))
        title = "From an item at some stage, through its users, to the items that they took to the target"
        nearest = self.steps.top_k("funnel_nearest", walks, top_k, title)
        tables = {
            "rates": self.table("rates", touches=touches),
            "links": self.table("links", nearest=nearest),
        }
        for table in (starts, ends, nearest):
            self.steps.free(table)
        return tables

    def weighed(self, data: Data, signals: Tables, boosts: Relation) -> Tables:
        """The tables that scoring reads."""
        lifts = self.table(
            "lifts", items=data.items, rates=signals["rates"], power=self.settings.funnel_boost
        )
        terms = [*map(Sql, FLOW_TERMS), *self.own_terms]
        return {
            "funnel_weights": self.table("weights", funnel=self.settings.funnel, terms=terms),
            "funnel_rates": signals["rates"],
            "funnel_lifts": lifts,
            "funnel_reached": self.table("reached", links=signals["links"], boosts=boosts, lifts=lifts),
            "funnel_target": self.table("target", types=data.encoding.types),
        }

    def fit(self, data: Data, boosts: Relation) -> Tables:
        touches = self.touches(data.everyone)
        linked = [name for name, weights in self.settings.funnel.items() if weights.get("links")]
        signals = self.signals(data, touches, linked)
        tables = self.weighed(data, signals, boosts)
        self.steps.free(signals["links"])
        # The stored lists come from the same touches.
        data.everyone.cache[tables["funnel_weights"]] = touches
        return tables

    def touches_to_score(self, tables: Tables, batch: UserBatch) -> Relation:
        return batch.cache.get(tables["funnel_weights"]) or self.touches(batch)

    def product(self, tables: Tables, touches: Relation, blend: Product) -> Product:
        """`blend`, with the funnel's rows on both sides."""
        sources = self.view(
            "sources",
            blend=blend.left.relation,
            touches=touches,
            own=self.view("own_terms", touches=touches, rates=tables["funnel_rates"]),
            own_terms=self.own_terms,
            weights=tables["funnel_weights"],
            view=self.view_of_blend,
        )
        targets = self.view(
            "targets",
            blend=blend.right.relation,
            lifts=tables["funnel_lifts"],
            reached=tables["funnel_reached"],
        )
        return Product(replace(blend.left, relation=sources), replace(blend.right, relation=targets))
