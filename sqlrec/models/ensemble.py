"""Merge several models' lists by utility, by reciprocal rank (Cormack, Clarke and Büttcher 2009) or by votes."""

import logging
from dataclasses import dataclass, replace
from typing import Any, Literal

from sqlrec.dialects import Sql
from sqlrec.errors import SqlrecError
from sqlrec.execution.product import TopK
from sqlrec.execution.steps import Steps
from sqlrec.models.shared.hybrids import Hybrid, predictions
from sqlrec.pipeline.interactions import Data, UserBatch
from sqlrec.pipeline.model import Fitted
from sqlrec.pipeline.neighbors import with_together
from sqlrec.placement import LONGEST_LIST
from sqlrec.relations import Relation
from sqlrec.settings import setting

log = logging.getLogger("sqlrec")

DEFAULT_MEMBERS = ["item-knn", "user-knn"]
# Baskets have no users to compare.
DEFAULT_FOR_BASKETS = ["item-knn", "bigrams"]


@dataclass(frozen=True)
class EnsembleSettings:
    members: list[str] = setting([], "The models to merge. Default: item-knn and user-knn.")
    weights: list[float] = setting([], "One for each member. Default: all 1.")
    method: Literal["utility", "reciprocal-rank", "votes"] = setting(
        "utility", "What a place in a list is worth."
    )
    depth: int = setting(50, "How long a list each member gives, if -n is less.", low=1, high=100_000)
    rank_offset: float = setting(0.0, "For reciprocal-rank: a place is worth 1 / (rank + this).", low=0)


class Ensemble(Hybrid):
    Settings = EnsembleSettings
    settings: EnsembleSettings

    @property
    def weights(self) -> list[float]:
        return self.settings.weights or [1.0] * len(self.settings.members or DEFAULT_MEMBERS)

    def check(self) -> None:
        super().check()
        names = self.settings.members or DEFAULT_MEMBERS
        if len(self.weights) != len(names) or not all(1e-6 <= weight <= 1e6 for weight in self.weights):
            raise SqlrecError(
                f"weights of {self.name} must be one number from 0.000001 to 1,000,000 for each member: "
                f"{', '.join(names)}."
            )

    def fit(self, steps: Steps, data: Data) -> Fitted:
        names = self.settings.members or (DEFAULT_FOR_BASKETS if data.by_baskets else DEFAULT_MEMBERS)
        log.info("%s merges %s by %s.", self.name, ", ".join(names), self.settings.method)
        return self.fit_members(steps, data, names)

    def _shares(self, steps: Steps, lists: list[Relation], top_k: TopK, **options: Any) -> Relation:
        members = [
            {"ranked": ranked, "weight": weight} for ranked, weight in zip(lists, self.weights, strict=True)
        ]
        return steps.view(
            "shares",
            "models/ensemble/shares",
            members=members,
            settings=self.settings,
            top_k=top_k,
            **options,
        )

    def _members_cut(self, steps: Steps, top_k: TopK) -> TopK:
        k: int | Sql | None = top_k.number and max(top_k.number, self.settings.depth)
        if isinstance(top_k.k, Sql):
            k = steps.render("functions/length", n=top_k.k, low=self.settings.depth, high=LONGEST_LIST)
        # Boosts and category limits apply once, to the merged list.
        return replace(top_k, k=k, boosted=False, per_category=None)

    def rank(self, steps: Steps, fitted: Fitted, batch: UserBatch, top_k: TopK) -> Relation:
        deep = self._members_cut(steps, top_k)
        lists = [member.ranked(member.sees(batch), deep) for member in self.members(steps, fitted)]
        shares = self._shares(steps, lists, deep, sources=True)
        merged = steps.view(
            "merged", "models/ensemble/merged", shares=shares, top_k=top_k, members=len(lists), sources=True
        )
        # The members have already left out what the user may not have.
        return steps.keep_best("ranked", merged, replace(top_k, excluded=None, only=None), keep=["source"])

    def contributions(
        self, steps: Steps, fitted: Fitted, batch: UserBatch, pairs: Relation, top_k: TopK
    ) -> Relation:
        deep, lists, causes = self._members_cut(steps, top_k), [], []
        for member in self.members(steps, fitted):
            seen = member.sees(batch)
            lists.append(member.ranked(seen, deep))
            found = member.model.contributions(member.steps, member.fitted, seen, pairs, deep)
            causes.append({"relation": found, "name": member.model.name})
        shares = self._shares(steps, lists, deep, sources=False)
        return steps.view(
            "contributions", "models/ensemble/contributions", shares=shares, causes=causes, pairs=pairs
        )

    def similar_items(self, steps: Steps, fitted: Fitted, data: Data) -> Relation:
        top_k, lists = (
            TopK(self.settings.depth, "item_key", "similar_key"),
            self.members_neighbors(steps, fitted, data),
        )
        shares = self._shares(steps, lists, top_k, sources=False)
        merged = steps.view(
            "merged", "models/ensemble/merged", shares=shares, top_k=top_k, members=len(lists), sources=False
        )
        return with_together(steps, steps.keep_best("nearest", merged, top_k), data.item_users)

    def predict(self, steps: Steps, fitted: Fitted, batch: UserBatch, pairs: Relation) -> Relation:
        found = [predictions(member, member.sees(batch), pairs) for member in self.members(steps, fitted)]
        members = [
            {"relation": each, "weight": weight}
            for each, weight in zip(found, self.weights, strict=True)
            if each
        ]
        if not members:
            return super().predict(steps, fitted, batch, pairs)
        return steps.view("predictions", "models/hybrids/predictions", members=members)


MODEL = Ensemble
