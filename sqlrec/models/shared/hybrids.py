"""What `ensemble` and `switch` share: members, each fitted once and each with its own view of the events."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from sqlrec.errors import SqlrecError
from sqlrec.execution.product import TopK
from sqlrec.execution.steps import Steps
from sqlrec.models.popular import Popular
from sqlrec.pipeline.interactions import Data, UserBatch
from sqlrec.pipeline.model import Fitted, Model
from sqlrec.relations import Relation

log = logging.getLogger("sqlrec")

MOST_MEMBERS = 20


@dataclass(frozen=True)
class Member:
    #: From 1.
    number: int
    model: Model
    fitted: Fitted
    steps: Steps

    def ranked(self, batch: UserBatch, top_k: TopK) -> Relation:
        """(user_key, item_key, rank, score, source)"""
        ranked = self.model.rank(self.steps, self.fitted, batch, top_k)
        return self.steps.view(
            "labelled", "lists/labelled", ranked=ranked, fills=None, source=self.model.source
        )

    def sees(self, batch: UserBatch) -> UserBatch:
        return batch.under(self.steps, self.model.events)


class Hybrid(Model):
    names_sources = True

    def check(self) -> None:
        if len(self.settings.members) > MOST_MEMBERS:
            raise SqlrecError(
                f"{self.name} has {len(self.settings.members)} members. Keep {MOST_MEMBERS} at most."
            )
        # An unknown name or a loop is then refused before any work.
        for name in self.settings.members:
            self.resolve(name)

    def fit_members(self, steps: Steps, data: Data, names: list[str], **notes: Any) -> Fitted:
        before = dict(
            zip(self.previous.get("names", ()), self.previous.get("members", {}).values(), strict=True)
        )
        parts = {}
        for number, name in enumerate(names, 1):
            model, inner = replace(self._model(name), previous=before.get(name, {})), steps.within(name)
            own = data.under(inner, model.events)
            if steps.known_value(own.population) == 0:
                log.warning(
                    "%s, a member of %s, has no events to learn from. Check its event_types.", name, self.name
                )
            parts[f"m{number:02}"] = fit_once(inner, model, own)
        return Fitted.of_members(parts, Fitted(notes={"names": names, **notes}))

    def members(self, steps: Steps, fitted: Fitted) -> Iterator[Member]:
        for number, name in enumerate(fitted.notes["names"], 1):
            yield Member(number, self._model(name), fitted.member(f"m{number:02}"), steps.within(name))

    def members_neighbors(self, steps: Steps, fitted: Fitted, data: Data) -> list[Relation]:
        """Each member's (item_key, similar_key, rank, score)."""
        return [
            member.model.similar_items(
                member.steps, member.fitted, data.under(member.steps, member.model.events)
            )
            for member in self.members(steps, fitted)
        ]

    def fallback(self, steps: Steps, fitted: Fitted, data: Data) -> Relation | None:
        """A member that lists popular items is what gives a new visitor their list."""
        for member in self.members(steps, fitted):
            if isinstance(member.model, Popular):
                return member.model.fallback(member.steps, member.fitted, data)
        return super().fallback(steps, fitted, data)

    def _model(self, name: str) -> Model:
        return replace(self.resolve(name), n=self.n, repeats=self.repeats, hide=self.hide)


def fit_once(steps: Steps, model: Model, data: Data) -> Fitted:
    """Fit `model`, unless the same kind with the same settings was already fitted to `data`."""
    if model.names_sources:
        # Its settings name members, and do not say what they are.
        return model.fit(steps, data)
    key = ("fit", type(model), repr(model.settings), repr(model.events), model.n, model.repeats, model.hide)
    return data.once(key, lambda: model.fit(steps, data))


def predictions(member: Member, batch: UserBatch, pairs: Relation) -> Relation | None:
    """The member's predicted ratings, or None if it is not a model that makes any."""
    try:
        return member.model.predict(member.steps, member.fitted, batch, pairs)
    except SqlrecError as error:
        if type(error) is not SqlrecError:
            raise
        return None
