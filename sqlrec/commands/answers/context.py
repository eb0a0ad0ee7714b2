"""A question about one user or one cart, answered by one read-only SELECT over a built model."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

from sqlrec.commands.locating import locate, open_source
from sqlrec.commands.session import Session
from sqlrec.config import Rules
from sqlrec.dialects import Sql
from sqlrec.errors import EngineError, SqlrecError
from sqlrec.execution.inline import Inline
from sqlrec.pipeline.interactions import Encoding, UserBatch, follows_in_effect
from sqlrec.pipeline.lists import blaming_rules, item_rules
from sqlrec.pipeline.model import Fitted, Model
from sqlrec.pipeline.source import TITLE_COLUMNS, Source
from sqlrec.rows import Rows
from sqlrec.storage.ids import stored_id
from sqlrec.storage.models import find_built
from sqlrec.storage.record import ModelRecord
from sqlrec.storage.results import arm_limits
from sqlrec.storage.store import Store

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


@dataclass(frozen=True)
class ServingContext:
    store: Store
    steps: Inline
    source: Source
    built: ModelRecord
    model: Model
    fitted: Fitted
    encoding: Encoding
    rules: Rules
    #: The model's stored tables, by role.
    tables: dict[str, Sql]

    @classmethod
    def about(
        cls, session: Session, store: Store, model: str | None, repeats: bool | None = None
    ) -> "ServingContext":
        built, find = find_built(store, model), store.engine.published
        steps, made = Inline(store.engine.dialect), built.model()
        source = open_source(steps, store, locate(session, store))
        # Events since the build may fill columns that were empty then, such as a first return.
        encoding = replace(built.encoding(made, find), shape=source.shape)
        tables = {role: find(name) for role, name in built.tables.items()}
        rules = built.under(session.current_rules(store))
        if repeats is not None:
            rules = replace(rules, repeats=repeats, repeat_after_days=None)
        return cls(store, steps, source, built, made, built.fitted(find), encoding, rules, tables)

    def fork(self) -> "ServingContext":
        """The same question, with later steps of its own, so that one query does not carry another's."""
        return replace(self, steps=deepcopy(self.steps))

    def user(self, user_id: str) -> UserBatch:
        # Not the build's pairs: plain SQL can change the events and leave no sign of it.
        steps, source = self.steps, self.source
        events = steps.table("own_events", "serve/own_events", events=source.events, user=user_id)
        follows = follows_in_effect(steps, source, self.encoding.settings, self.encoding.excluded_users)
        users = steps.table(
            "asker", "serve/asker", users=self.tables["users"], events=events, follows=follows, user=user_id
        )
        return UserBatch.of_events(steps, self.encoding, users, events, follows)

    @property
    def counts_users(self) -> bool:
        """Whether the stored interactions are users', and not baskets'."""
        return self.built.shape.user and self.encoding.settings.count_by == "users"

    def cart(self, item_ids: Sequence[str]) -> UserBatch:
        steps, encoding = self.steps, self.encoding
        users = steps.table("asker", "serve/nobody", users=self.tables["users"])
        pairs = steps.table("cart", "serve/cart", items=encoding.items, facts=encoding.facts, cart=item_ids)
        return UserBatch(users, pairs, pairs, encoding, is_cart=True)

    def known_items(self, item_ids: Sequence[str]) -> set[str]:
        found = self.store.engine.fetch("serve/known_items", items=self.encoding.items, asked=item_ids)
        return {row[0] for row in found.values}

    def titles(self) -> Sql | None:
        """(item_id, title), if the catalogue has titles."""
        title = self.source.catalog_column(*TITLE_COLUMNS)
        return title and self.steps.view("titles", "serve/titles", catalog=self.source.catalog, title=title)  # type: ignore[return-value]

    def answer(self, template: str, /, **params: Any) -> Rows:
        found = self.store.engine.rows(self.steps.select(template, **params))
        # A new boost acts at once, before a build has audited it.
        if self.rules.boost and not all(math.isfinite(row.get("score") or 0) for row in found.records()):
            raise SqlrecError(
                f"[rules] boost = {self.rules.boost} gives a score that is not finite. "
                "Make it a finite number for every item, such as by nullif(x, 0) under a division."
            )
        return found

    def why_unknown(self, user_id: str) -> str:
        if user_id in self.encoding.excluded_users:
            return "is in exclude_users"
        return "is unknown: they have no events"

    def unknown_item(self, item_id: str) -> SqlrecError:
        return SqlrecError(
            f'{self.built.name} does not know the item "{item_id}". If it is new, run `sqlrec build`.'
        )

    @contextmanager
    def blaming_filters(self, where: str | None) -> Iterator[None]:
        """If the block's query fails, try the user's own SQL alone, and name it if it is the cause."""
        try:
            yield
        except EngineError:
            alone = replace(self, steps=Inline(self.steps.dialect))
            if allowed := item_rules(alone.steps, self.source, self.encoding, self.rules, where).allowed:
                with blaming_rules(self.source, self.rules, where):
                    alone.answer("store/all_rows", relation=allowed)
            raise


def typed_id(store: Store, role: str, value: object) -> str:
    """The stored spelling of a "user" or "item" id. Letter case counts in text, but not in a uuid column."""
    text = stored_id(store.state, role, value)
    if text != text.lower() and _UUID.fullmatch(text) and (lists := store.table("recommendations")):
        return text.lower() if store.engine.columns(lists)[f"{role}_id"].lower() == "uuid" else text
    return text


def arm_of(store: Store, user_id: str) -> str | None:
    """The model that the experiment gives this user, if there is one."""
    experiment = arm_limits(store.state.experiment)
    return experiment and store.engine.fetch("serve/arm", experiment=experiment, user=user_id).values[0][0]  # type: ignore[return-value]
