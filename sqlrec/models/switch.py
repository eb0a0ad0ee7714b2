"""Give each user one member's list, chosen by the length of their history or by time (Burke 2002)."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

from sqlrec.dialects import Sql
from sqlrec.errors import SqlrecError
from sqlrec.execution.product import TopK
from sqlrec.execution.steps import Steps
from sqlrec.models.shared.hybrids import Hybrid, Member, predictions
from sqlrec.models.shared.properties import PropertySettings, choose_properties
from sqlrec.models.shared.thresholds import learn_thresholds
from sqlrec.pipeline.batches import of_users
from sqlrec.pipeline.dates import seconds_of
from sqlrec.pipeline.interactions import Data, UserBatch
from sqlrec.pipeline.model import Fitted
from sqlrec.pipeline.neighbors import with_together
from sqlrec.relations import Relation
from sqlrec.settings import setting

log = logging.getLogger("sqlrec")

# A user with fewer items is a newcomer.
NEWCOMER_ITEMS = 3


@dataclass(frozen=True)
class SwitchSettings:
    members: list[str] = setting(
        [], "The models, from the lowest range to the highest. Default: content, item-knn."
    )
    by: Literal["history", "days-since-first", "days-since-last", "date"] = setting(
        "history", "What chooses a member."
    )
    thresholds: list[str] = setting(
        [], "Where each member after the first takes over: numbers, dates, or auto. Default: 3 items."
    )


class Switch(Hybrid):
    Settings = SwitchSettings
    settings: SwitchSettings

    @property
    def learns(self) -> bool:
        return self.settings.thresholds == ["auto"]

    @property
    def thresholds(self) -> list[float]:
        """Empty if one cannot be read."""
        by = self.settings.by
        if self.learns:
            # Until there is enough to learn from.
            return [float(NEWCOMER_ITEMS * number) for number in range(1, len(self.settings.members) or 2)]
        written = self.settings.thresholds or ([str(NEWCOMER_ITEMS)] if by == "history" else [])
        try:
            return [seconds_of(each) if by == "date" else float(each) for each in written]
        except (ValueError, OverflowError):
            return []

    def check(self) -> None:
        super().check()
        by, members = self.settings.by, len(self.settings.members) or 2
        rising = all(low < high for low, high in pairwise([-1e300, *self.thresholds, 1e300]))
        if members < 2:
            raise SqlrecError(f"{self.name} needs two or more members to switch between.")
        if self.learns and by != "history":
            raise SqlrecError(f"{self.name} learns thresholds only with by = history. Set them yourself.")
        if len(self.thresholds) != members - 1 or not rising:
            what = "date(s), such as 2026-12-01," if by == "date" else "number(s)"
            raise SqlrecError(
                f"With {members} members, thresholds of {self.name} must be {members - 1} {what} in rising order."
            )

    def fit(self, steps: Steps, data: Data) -> Fitted:
        if self.settings.by != "history" and not data.encoding.shape.time:
            raise SqlrecError(
                f"by = {self.settings.by} needs the events' times. Name them with --time-column."
            )
        names, thresholds = self.settings.members, self.thresholds
        if not names:
            described = steps.dialect.splits_text and choose_properties(data.source, PropertySettings())
            names = ["content" if described else "popular", "item-knn"]
            if not described and (self.learns or not self.settings.thresholds):
                # One item already says more than the best-sellers do.
                thresholds = [1.0]
        if self.learns:
            members = [self._model(name) for name in names]
            if learned := learn_thresholds(steps.within("validation"), data, self, members):
                thresholds = learned
            else:
                log.info("%s has too little to validate on, so it uses fixed thresholds.", self.name)
        shown = (
            self.settings.thresholds if self.settings.by == "date" else [f"{each:g}" for each in thresholds]
        )
        later = ", ".join(f"{name} from {start}" for name, start in zip(names[1:], shown, strict=True))
        log.info("%s chooses by %s: %s, then %s.", self.name, self.settings.by, names[0], later)
        return self.fit_members(steps, data, names, thresholds=thresholds)

    def _groups(
        self, steps: Steps, fitted: Fitted, batch: UserBatch
    ) -> Iterator[tuple[Member, UserBatch, Relation]]:
        """Each member, with the users who are its own, and their keys."""
        events = batch.events and batch.encoding.in_effect(steps, batch.events)
        choices = steps.table(
            "choices",
            "models/switch/choices",
            batch=batch,
            events=events,
            by=self.settings.by,
            thresholds=fitted.notes["thresholds"],
        )
        for member in self.members(steps, fitted):
            chosen = member.steps.view(
                "chosen", "models/switch/chosen", choices=choices, member=member.number
            )
            own = member.sees(replace(batch, users=of_users(member.steps, batch.users, chosen)))
            seen, history = (of_users(member.steps, each, chosen) for each in (own.seen, own.history))
            yield member, replace(own, seen=seen, history=history), chosen

    def rank(self, steps: Steps, fitted: Fitted, batch: UserBatch, top_k: TopK) -> Relation:
        lists = [member.ranked(own, top_k) for member, own, _ in self._groups(steps, fitted, batch)]
        columns = [Sql(name) for name in ("user_key", "item_key", "rank", "score", "source")]
        return steps.table("ranked", "models/switch/together", parts=lists, columns=columns)

    def contributions(
        self, steps: Steps, fitted: Fitted, batch: UserBatch, pairs: Relation, top_k: TopK
    ) -> Relation:
        parts = [
            member.model.contributions(
                member.steps, member.fitted, own, of_users(steps, pairs, chosen), top_k
            )
            for member, own, chosen in self._groups(steps, fitted, batch)
        ]
        columns = [
            Sql(name) for name in ("user_key", "item_key", "kind", "because_key", "label", "contribution")
        ]
        return steps.view("contributions", "models/switch/together", parts=parts, columns=columns)

    def similar_items(self, steps: Steps, fitted: Fitted, data: Data) -> Relation:
        nearest = steps.table(
            "nearest", "models/switch/neighbors", lists=self.members_neighbors(steps, fitted, data)
        )
        return with_together(steps, nearest, data.item_users)

    def predict(self, steps: Steps, fitted: Fitted, batch: UserBatch, pairs: Relation) -> Relation:
        found = [
            predictions(member, own, of_users(steps, pairs, chosen))
            for member, own, chosen in self._groups(steps, fitted, batch)
        ]
        if not any(found):
            return super().predict(steps, fitted, batch, pairs)
        members = [{"relation": each, "weight": 1.0} for each in found if each]
        return steps.view("predictions", "models/hybrids/predictions", members=members)


MODEL = Switch
