"""A question about one user or one cart, answered by one read-only SELECT over a built model."""

import math
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from sqlrec.commands.answers.options import ListOptions
from sqlrec.commands.live import posted
from sqlrec.commands.session import Session
from sqlrec.config import Rules
from sqlrec.dialects import Sql
from sqlrec.errors import EngineError, SqlrecError
from sqlrec.execution.inline import Inline
from sqlrec.execution.product import TopK
from sqlrec.execution.steps import Steps
from sqlrec.pipeline import batches
from sqlrec.pipeline.encoding import Encoding
from sqlrec.pipeline.interactions import UserBatch
from sqlrec.pipeline.lists import blaming_rules, check_length, item_rules
from sqlrec.pipeline.model import Fitted, Model
from sqlrec.pipeline.pages import user_lists
from sqlrec.pipeline.placements import Page, blaming_placement, owners_of
from sqlrec.pipeline.source import Source
from sqlrec.relations import Relation, Statement
from sqlrec.rows import Rows
from sqlrec.storage.models import find_built
from sqlrec.storage.record import ModelRecord
from sqlrec.storage.results import arm_limits
from sqlrec.storage.store import Store


@dataclass(frozen=True)
class ServingContext:
    owner: Session
    store: Store
    steps: Inline
    source: Source
    built: ModelRecord
    model: Model
    fitted: Fitted
    encoding: Encoding
    rules: Rules
    #: The model's stored tables, by role.
    tables: dict[str, Relation]

    @classmethod
    def about(
        cls, session: Session, store: Store, model: str | None, repeats: bool | None = None
    ) -> "ServingContext":
        return session.keep(("context", model, repeats), partial(cls._make, session, store, model, repeats))

    @classmethod
    def _make(
        cls, session: Session, store: Store, model: str | None, repeats: bool | None
    ) -> "ServingContext":
        built, steps = find_built(store, model), session.steps()
        source = session.keep("source", lambda: posted.current_source(session, store, steps)[0])
        return cls.of(session, store, steps, source, built, session.current_rules(store), repeats)

    @classmethod
    def of(
        cls,
        session: Session,
        store: Store,
        steps: Inline,
        source: Source,
        built: ModelRecord,
        rules: Rules,
        repeats: bool | None,
    ) -> "ServingContext":
        made, find = built.model(), store.engine.published
        # Events since the build may fill columns that were empty then, such as a first return.
        encoding = replace(built.encoding(made, find), shape=source.shape)
        tables = {role: find(name) for role, name in built.tables.items()}
        rules = built.under(rules).with_repeats(repeats)
        return cls(session, store, steps, source, built, made, built.fitted(find), encoding, rules, tables)

    @classmethod
    def for_list(
        cls, session: Session, store: Store, options: ListOptions, user_id: str | None, is_cart: bool = False
    ) -> "ServingContext":
        """With the model that is named, or else the placement's, the user's arm, or the default one."""
        model = options.model_in(session.current_rules(store))
        if not model and user_id is not None:
            model = arm_of(session, store, user_id)
        # Whatever the rule on repeats, what is in a cart needs no recommending.
        return cls.about(session, store, model, False if is_cart else options.repeats)

    def page(self, options: ListOptions, has_viewed: bool = False) -> Page:
        """What the lists must obey, with the request's values checked."""
        placement, name = options.placement_in(self.rules), options.placement or ""
        if placement.reads("viewed") and not has_viewed:
            raise SqlrecError(f"The placement {name} reads the viewed item. Give that with --item.")
        return self.page_with(options, placement.arguments(name, options.params))

    def page_with(self, options: ListOptions, arguments: Mapping[str, str]) -> Page:
        usual = options.placement_in(self.rules).n or self.built.n
        n = usual if options.n is None else check_length(options.n)
        return Page(self.source, self.encoding, self.rules, n, options.where, options.placement, arguments)

    def ask(self, describe: Callable[..., Statement], /, *shape: Hashable, **ids: Any) -> Rows:
        """Run the SELECT that `describe` makes. Its steps may depend on `shape`; it only passes `ids` on."""
        key = (id(self), describe, shape)
        return self.finite(self.owner.ask(key, lambda **given: describe(self.fork(), *shape, **given), ids))

    def fork(self) -> "ServingContext":
        """The same question, with later steps of its own, so that one query does not carry another's."""
        return replace(self, steps=deepcopy(self.steps))

    def user(self, user_id: str | None) -> UserBatch:
        # Not the build's pairs: plain SQL can change the events and leave no sign of it.
        steps, source = self.steps, self.source
        events = steps.table("own_events", "serve/own_events", events=source.events, user=user_id)
        follows = self.encoding.follows(steps, source)
        users = steps.table(
            "asker", "serve/asker", users=self.tables["users"], events=events, follows=follows, user=user_id
        )
        return UserBatch.of_events(steps, self.encoding, users, events, follows)

    @property
    def counts_users(self) -> bool:
        """Whether the stored interactions are users', and not baskets'."""
        return self.built.shape.user and self.encoding.settings.count_by == "users"

    def session(self, user_id: str, item_ids: Sequence[str], is_visitor: bool) -> UserBatch:
        """The user, with these items as their newest events. A visitor is unknown to the database."""
        steps, encoding, user = self.steps, self.encoding, self.user(user_id)
        settings = encoding.settings
        if is_visitor:
            # Their id need not fit the type of the stored ones.
            visitor = steps.table("visitor", "serve/visitor", asker=user.users)
            user = replace(user, users=visitor, events=None, follows=None)
        events = steps.table(
            "session",
            "serve/session",
            events=user.events,
            given=steps.table("given", "serve/given", given=item_ids),
            asker=user.users,
            items=encoding.items,
            facts=encoding.facts,
            # An event with no type counts in full, unless only some types count at all.
            event=(settings.target or settings.event_types)[0] if settings.event_types else None,
        )
        return UserBatch.of_events(steps, encoding, user.users, events, user.follows)

    def cart(self, item_ids: Sequence[str]) -> UserBatch:
        steps, encoding = self.steps, self.encoding
        users = steps.table("asker", "serve/nobody", users=self.tables["users"])
        given = steps.table("given", "serve/given", given=item_ids)
        lines = steps.view("lines", "serve/given_keys", given=given, items=encoding.items)
        return batches.carts(steps, encoding, users, lines, in_order=True)

    def known_items(self, item_ids: Sequence[str]) -> set[str]:
        found_before = self.owner.keep(("known", id(self)), set[str])
        if not found_before.issuperset(item_ids):
            found_before.update(row[0] for row in self.ask(_known_items, items=list(item_ids)).values)
        return found_before.intersection(item_ids)

    def knows_user(self, user_id: str) -> bool:
        # The model knows most, and then their events need not be read.
        if self.ask(_known_user, user=user_id).values:
            return True
        return self.ask(_asker, user=user_id).first["user_id"] is not None

    def lists(
        self,
        page: Page,
        batch: UserBatch,
        *,
        askers: Relation | None = None,
        viewed: str | None = None,
        top_k: TopK | None = None,
        fills: bool = True,
        reasons: bool = True,
        steps: Steps | None = None,
    ) -> Relation:
        """`user_lists` by this model. `askers` is (user_key, asked_id), where `batch.users` is not."""
        steps = steps or self.steps
        owners = owners_of(steps, askers or batch.users, "user_key", Sql("asked_id"), viewed)
        known_users = self.tables["users"] if reasons else None
        return user_lists(
            steps,
            page,
            self.model,
            self.fitted,
            batch,
            owners,
            top_k=top_k,
            fills=fills,
            known_users=known_users,
        )

    def shown(self, lists: Relation, askers: Relation, with_asked: bool = True) -> dict[str, Any]:
        """What sql/serve/recommend.sql takes."""
        return {
            "model": self.built.name,
            "experiment": arm_limits(self.store.state.experiment) if with_asked else None,
            "lists": lists,
            "askers": askers,
            "items": self.encoding.items,
            "titles": self.titles(),
            "with_asked": with_asked,
        }

    def titles(self) -> Relation | None:
        return self.source.titles(self.steps)

    def answer(self, template: str, /, **params: Any) -> Rows:
        return self.finite(self.store.engine.rows(self.steps.select(template, **params)))

    def finite(self, found: Rows) -> Rows:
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
        if item_id in self.built.rules.exclude_items:
            return SqlrecError(
                f'{self.built.name} leaves out the item "{item_id}". To have it back, '
                "take it out of exclude_items under [rules], and run `sqlrec build`."
            )
        return SqlrecError(
            f'{self.built.name} does not know the item "{item_id}". If it is new, run `sqlrec build`.'
        )

    @contextmanager
    def blaming_filters(self, page: Page) -> Iterator[None]:
        """If the block's query fails, try the user's own SQL alone, and name it if it is the cause."""
        try:
            yield
        except EngineError:
            alone = replace(self, steps=Inline(self.steps.dialect))
            if allowed := item_rules(alone.steps, self.source, self.encoding, self.rules, page.where).allowed:
                with blaming_rules(self.source, self.rules, page.where):
                    alone.answer("store/all_rows", relation=allowed)
            with blaming_placement(page):
                raise


def _known_items(context: ServingContext, *, items: list[str]) -> Statement:
    return context.steps.select("serve/known_items", items=context.encoding.items, asked=items)


def _known_user(context: ServingContext, *, user: str) -> Statement:
    return context.steps.select(
        "serve/unchanged_asker", users=context.tables["users"], user=user, posted=None
    )


def _asker(context: ServingContext, *, user: str) -> Statement:
    return context.steps.select("store/all_rows", relation=context.user(user).users)


def arm_of(session: Session, store: Store, user_id: str) -> str | None:
    """The model that the experiment gives this user, if there is one."""
    if not store.state.experiment:
        return None

    def select(user: str) -> Statement:
        return session.steps().select("serve/arm", experiment=arm_limits(store.state.experiment), user=user)

    return str(session.ask(arm_of, select, {"user": user_id}).value)
