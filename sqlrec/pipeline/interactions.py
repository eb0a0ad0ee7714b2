"""From events to interactions. No model reads events: weights, cancellations, returns and decay all act here."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from sqlrec.config import EVERY_TYPE, EventSettings, Rules
from sqlrec.dialects import Sql
from sqlrec.errors import SqlrecError
from sqlrec.execution.product import SparseMatrix
from sqlrec.execution.steps import Steps
from sqlrec.pipeline.encoding import Encoding
from sqlrec.pipeline.exclusions import follows_in_effect, uncancelled, without_items
from sqlrec.pipeline.roles import fault_in, known_types, types_of, with_roles
from sqlrec.pipeline.source import Shape, Source, how_to_add_events, measure
from sqlrec.relations import ABSENT, Relation

log = logging.getLogger("sqlrec")

T = TypeVar("T")


@dataclass(frozen=True)
class UserBatch:
    """Some users to score: everyone, a sample, one user, or a cart."""

    #: (user_key, user_id). Someone who is new since the build, and a cart, have key 0.
    users: Relation
    #: Both are (user_key, item_key, weight, rating, time, liked, is_target); time is in seconds.
    #: Where the encoding is `typed` and there are times, they also have target_time.
    #: With the event setting `occasions`, they and `Data.interactions` also have that column.
    #: `seen` is all that they have touched. `history` is the part that may be a reason for a recommendation.
    seen: Relation
    history: Relation
    encoding: Encoding
    #: Their events as stored, or None for a cart.
    events: Relation | None = None
    #: Everyone's links as they are now: (user_id, followed_id, weight).
    follows: Relation | None = None
    #: Whether each history is a basket that is being filled.
    is_cart: bool = False
    #: What has already been worked out for these very users, by a table of the fit.
    cache: dict[Relation, Any] = field(default_factory=dict, init=False, compare=False)

    @classmethod
    def of_pairs(
        cls, steps: Steps, encoding: Encoding, users: Relation, pairs: Relation, **more: Any
    ) -> "UserBatch":
        seen = encoding.widened(steps, "seen", pairs)
        differs = {"liked", "recent"} & set(encoding.extras)
        history = encoding.widened(steps, "history", pairs, reasons=True) if differs else seen
        return cls(users, seen, history, encoding, **more)

    @classmethod
    def of_events(
        cls, steps: Steps, encoding: Encoding, users: Relation, events: Relation, follows: Relation | None
    ) -> "UserBatch":
        pairs = encoding.pairs(steps, "batch_pairs", encoding.in_effect(steps, events), users)
        return cls.of_pairs(steps, encoding, users, pairs, events=events, follows=follows)

    @classmethod
    def of_source(cls, steps: Steps, encoding: Encoding, users: Relation, source: Source) -> "UserBatch":
        """These users, with their events and follows as they stand now."""
        return cls.of_events(steps, encoding, users, source.events, encoding.follows(steps, source))

    def matrix(self) -> SparseMatrix:
        """The histories as the left side of a product."""
        return SparseMatrix(
            self.history, "user_key", "item_key", "weight" if self.encoding.weighted else None
        )

    def under(self, steps: Steps, settings: EventSettings) -> "UserBatch":
        """The same users, as a member of a hybrid with other event settings sees them."""
        if settings == self.encoding.settings or self.events is None:
            return self
        encoding = self.encoding.under(settings)
        return self.of_events(steps, encoding, self.users, self.events, self.follows)


@dataclass(frozen=True)
class Data:
    """All that a model may learn from."""

    source: Source
    encoding: Encoding
    #: (user_key, item_key, weight, rating, time, liked). With count_by = baskets, user_key is a basket's.
    interactions: Relation
    #: The same with the dislikes, for what predicts ratings.
    opinions: Relation
    #: One row: (total), the number of users or baskets in `opinions`.
    population: Relation
    #: Every user. `everyone.users` also has the column `events`.
    everyone: UserBatch
    by_baskets: bool = False
    #: How many events there were, where steps have data.
    event_count: int | None = None
    #: For work that several models of one build can share.
    cache: dict[Any, Any] = field(default_factory=dict, compare=False)

    @property
    def items(self) -> Relation:
        return self.encoding.items

    @property
    def crawlers(self) -> Relation | None:
        return self.encoding.crawlers

    @property
    def item_users(self) -> SparseMatrix:
        """Who has each item, with no weights."""
        return SparseMatrix(self.interactions, "item_key", "user_key")

    def once(self, key: object, make: Callable[[], T]) -> T:
        """What `make` gives, for all the models of a build that ask under this key."""
        if key not in self.cache:
            self.cache[key] = make()
        found: T = self.cache[key]
        return found

    def under(self, steps: Steps, settings: EventSettings) -> "Data":
        """The same keys with other event settings, for a member of a hybrid."""
        if settings == self.encoding.settings:
            return self

        def netted() -> Data:
            encoding = _with_types(steps, self.source, self.encoding.under(settings), is_member=True)
            return _interactions(
                steps, self.source, encoding, self.everyone.users, self.event_count, draft=False
            )

        return replace(self.once(("under", repr(settings)), netted), cache=self.cache)


def prepare(steps: Steps, source: Source, settings: EventSettings, rules: Rules) -> Data:
    """Number the users and items of `source`, and net its events into interactions. `rules` exclude some."""
    excluded_users = tuple(rules.exclude_users)
    event_count, shape = measure(steps, source)
    if event_count == 0:
        raise SqlrecError(f"There are no events to learn from. {how_to_add_events(steps.dialect)}")
    source = replace(source, shape=shape)
    source = without_items(steps, source, rules.exclude_items)
    events = uncancelled(steps, source.events, settings, excluded_users)
    source = replace(source, follows=follows_in_effect(steps, source, settings, excluded_users))
    users = steps.table("users", "interactions/users", events=events, follows=source.follows)
    draft = steps.table("draft_items", "interactions/draft_items", events=events, catalog=source.catalog)
    unrated = _unrated(steps, source, settings)
    encoding = Encoding(settings, source.shape, draft, ABSENT, excluded_users, unrated=unrated)
    return _interactions(steps, source, _with_types(steps, source, encoding), users, event_count, draft=True)


def _with_types(steps: Steps, source: Source, encoding: Encoding, is_member: bool = False) -> Encoding:
    settings = encoding.settings
    _check(settings, encoding.shape)
    if not encoding.shape.event:
        return encoding
    types = types_of(steps, source.whole or source.events, settings, True)
    if (found := known_types(steps, types)) is None:
        return replace(encoding, types=types)
    if (fault := fault_in(settings, found)) and not is_member:
        raise SqlrecError(fault)
    if fault:
        # The other members of a hybrid may have enough to go on.
        log.warning("%s", fault)
    return replace(encoding, types=types, shape=with_roles(encoding.shape, found))


def _unrated(steps: Steps, source: Source, settings: EventSettings) -> Relation | None:
    if not source.shape.rating:
        return None
    events = source.whole or source.events
    unrated = steps.table("unrated", "interactions/unrated", events=events, chosen=settings.unrated)
    found = steps.peek("store/all_rows", relation=unrated)
    return None if found and found.values == [(None,)] else unrated


def _interactions(
    steps: Steps, source: Source, encoding: Encoding, users: Relation, event_count: int | None, draft: bool
) -> Data:
    """With `draft`, the items have only provisional keys. They get their final ones here, and the facts are found."""
    settings, shape = encoding.settings, encoding.shape
    by_baskets = settings.count_by == "baskets" or not shape.user
    events = encoding.in_effect(steps, source.events, encoding.types)
    heavy = crawlers = _heavy(steps, users, events, settings.max_history, "user") if shape.user else None
    encoding = replace(encoding, crawlers=crawlers)
    if draft:
        # A crawler must not decide what the present is.
        people = without_users(steps, events, crawlers)
        facts = steps.table("facts", "interactions/facts", events=people, shape=shape, settings=settings)
        encoding = replace(encoding, facts=facts)
        if crawlers and not by_baskets and steps.known_count(crawlers):
            # Nor do the pages that only it found make the catalogue any larger.
            theirs = without_users(steps, encoding.uncancelled(steps, source.events), crawlers)
            items = steps.table(
                "draft_items", "interactions/draft_items", events=theirs, catalog=source.catalog
            )
            encoding = replace(encoding, items=items)
    pairs = counted = encoding.pairs(steps, "draft_pairs" if draft else "pairs", events, users, event_count)
    units = users
    if by_baskets:
        name = "draft_basket_pairs" if draft else "basket_pairs"
        units, counted, heavy = basket_pairs(steps, name, encoding, events, event_count)
    _report_heavy(steps, heavy, settings.max_history, "basket" if by_baskets else "user")
    if draft:
        params = {"pairs": counted, "extras": encoding.extras, "heavy": heavy}
        items = steps.table("items", "interactions/items", draft=encoding.items, **params)
        encoding = replace(encoding, items=items)
        pairs = _renumbered(steps, "pairs", pairs, encoding)
        counted = _renumbered(steps, "basket_pairs", counted, encoding) if by_baskets else pairs
    everyone = UserBatch.of_pairs(steps, encoding, users, pairs, events=source.events, follows=source.follows)
    interactions, opinions = everyone.history, everyone.seen
    if by_baskets or heavy or settings.window_days:
        interactions = encoding.widened(steps, "interactions", counted, learning=True, heavy=heavy)
        opinions = interactions
        if "liked" in encoding.extras:
            opinions = encoding.widened(steps, "opinions", counted, learning=True, dislikes=True, heavy=heavy)
    may_lose_users = (
        heavy
        or shape.quantity
        or settings.window_days
        or settings.event_types
        or settings.event_weights
        or encoding.typed
    )
    population = population_of(steps, opinions, units if draft and not may_lose_users else None)
    return Data(source, encoding, interactions, opinions, population, everyone, by_baskets, event_count)


def population_of(steps: Steps, interactions: Relation, users: Relation | None = None) -> Relation:
    """One row: (total). Give `users` if each of them has an interaction, since those are quicker to count."""
    return steps.table(
        "population", "interactions/population", interactions=interactions, key=Sql("user_key"), users=users
    )


def basket_pairs(
    steps: Steps, name: str, encoding: Encoding, events: Relation, event_count: int | None
) -> tuple[Relation, Relation, Relation | None]:
    """The baskets of `events` in the place of users, their pairs, and those that are over max_history."""
    shared = _shared_baskets(steps, events) if encoding.shape.user else None
    lines = steps.view(
        "basket_events", "interactions/basket_events", events=events, shared=shared, typed=encoding.typed
    )
    baskets = steps.table("baskets", "interactions/users", events=lines, follows=None)
    pairs = encoding.pairs(steps, name, lines, baskets, event_count)
    return baskets, pairs, _heavy(steps, baskets, lines, encoding.settings.max_history, "basket")


def without_users(steps: Steps, events: Relation, users: Relation | None) -> Relation:
    return steps.view("people", "interactions/without_users", events=events, users=users) if users else events


def _shared_baskets(steps: Steps, events: Relation) -> Relation | None:
    shared = steps.table("shared_baskets", "interactions/shared_baskets", events=events)
    if found := steps.known_count(shared):
        log.info(f"{found:,} basket id(s) have several users. Each user's part is a basket of its own.")
    return None if found == 0 else shared


def _renumbered(steps: Steps, name: str, pairs: Relation, encoding: Encoding) -> Relation:
    final = steps.table(
        name, "interactions/renumbered", pairs=pairs, items=encoding.items, extras=encoding.extras
    )
    steps.free(pairs)
    return final


def _check(settings: EventSettings, shape: Shape) -> None:
    needs = {
        "count_by = baskets": (settings.count_by == "baskets", shape.basket, "basket"),
        "weighting = rating": (settings.weighting == "rating", shape.rating, "rating"),
        "window_days": (settings.window_days, shape.time, "time"),
        "half_life_days": (settings.half_life_days, shape.time, "time"),
        "event_types": (settings.event_types, shape.event, "event"),
        "target": (settings.target not in ([], EVERY_TYPE), shape.event, "event"),
        "A recommender": (not shape.basket, shape.user, "user"),
    }
    for name, (is_set, is_there, role) in needs.items():
        if is_set and not is_there:
            raise SqlrecError(
                f"{name} needs the events' {role} column, and they have none. Name it with --{role}-column."
            )


def _heavy(steps: Steps, users: Relation, events: Relation, max_history: int, unit: str) -> Relation | None:
    heavy = steps.table(
        f"heavy_{unit}s", "interactions/heavy_users", users=users, events=events, max_history=max_history
    )
    return None if steps.known_count(heavy) == 0 else heavy


def _report_heavy(steps: Steps, heavy: Relation | None, max_history: int, unit: str) -> None:
    if heavy and (rows := steps.peek("store/all_rows", relation=heavy)) and (found := rows.values):
        heaviest = sorted(found, key=lambda row: (-row[2], row[0]))[:5]
        log.warning(
            f"Not learning from {len(found):,} {unit}(s) with more than {max_history:,} items: %s. "
            "If that is real use, raise max_history.",
            ", ".join(f"{name} ({items:,} items)" for _, name, items in heaviest),
        )
