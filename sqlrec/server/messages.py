"""What requests hold, with their limits. The same types check each request and make the OpenAPI description."""

import time
import uuid
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from sqlrec.errors import SqlrecError
from sqlrec.storage.ids import is_no_id, stored_id
from sqlrec.storage.state import State
from sqlrec.templates import EPOCH_UNITS

MOST_BYTES = 5_000_000
MOST_EVENTS = 10_000
LONGEST_LIST = 1_000
LARGEST_CART = 200
LONGEST_ID = 1_000
# A day's grace, for local times that were written without their zone.
MOST_SECONDS_AHEAD = 86_400

Text = Annotated[str, Meta(max_length=LONGEST_ID, pattern=r"^[^\x00]*$")]
Id = Text | int
Number = Annotated[float, Meta(ge=-1e15, le=1e15)]

_BITS = {"tinyint": 8, "smallint": 16, "bigint": 64, "hugeint": 64}


class Message(Struct, forbid_unknown_fields=True, kw_only=True):
    pass


class Asking(Message, kw_only=True):
    user: Annotated[
        Id | None, Meta(description="Who is asking. It also picks their arm of an experiment.")
    ] = None
    n: Annotated[
        Annotated[int, Meta(ge=1, le=LONGEST_LIST)] | None, Meta(description="The list's length.")
    ] = None
    placement: Annotated[Text | None, Meta(description="One of the settings' [placements].")] = None
    model: Annotated[Text | None, Meta(description="A built model, in the place of the one served.")] = None
    params: Annotated[
        dict[str, Text | float | int | bool],
        Meta(description="The placement's parameters. In a query, give each by its name."),
    ] = {}


class Listing(Asking, kw_only=True):
    reasons: Annotated[bool, Meta(description="Add each item's main reason, which takes longer.")] = False
    preview: Annotated[bool, Meta(description="Do not log this list as shown.")] = False


class Recommend(Listing, kw_only=True):
    item: Annotated[
        list[Text],
        Meta(max_length=LARGEST_CART, description="An item of a cart or a session, the newest last."),
    ] = []


class Similar(Listing, kw_only=True):
    item: Annotated[Text, Meta(description="The item whose page this is.")]
    together: Annotated[bool, Meta(description="What is bought with it, and not what is like it.")] = False


class Rank(Listing, kw_only=True):
    items: Annotated[
        list[Id], Meta(min_length=1, max_length=LONGEST_LIST, description="The items to put in order.")
    ]


class Explain(Asking, kw_only=True):
    user: Text
    item: Text


class Search(Message):
    q: Annotated[Text, Meta(description="Part of an item's title or id, or the start of a user's id.")]


class Event(Message, kw_only=True):
    event_id: Annotated[Id | None, Meta(description="Makes it safe to send the event again.")] = None
    user_id: Annotated[Id | None, Meta(description="Leave it out for a guest.")] = None
    item_id: Id
    timestamp: Annotated[
        Text | float | None, Meta(description="ISO 8601, or seconds since 1970. Default: now.")
    ] = None
    event: Text | None = None
    rating: Number | None = None
    quantity: Number | None = None
    basket_id: Id | None = None
    price: Number | None = None


class Stock(Message):
    item_id: Id
    available: bool


Events = Annotated[list[Event], Meta(max_length=MOST_EVENTS)]
StockChanges = Annotated[list[Stock], Meta(max_length=MOST_EVENTS)]


class ListReply(Struct):
    items: Annotated[
        list[dict[str, Any]], Meta(description="Each has item_id, rank, score, source and the item columns.")
    ]
    run_id: int
    model: str
    arm: str | None
    notices: list[str]
    #: It is last, so that the rest can be written once.
    request_id: str = ""


class Receipt(Struct):
    accepted: int
    already_there: int
    skipped: Annotated[int, Meta(description="Events of users who have been forgotten.")]


class Rows:
    """Turns messages into rows of the journal, with each id as this database spells it."""

    def __init__(self, state: State, id_types: Mapping[str, str]) -> None:
        self._state, self._types = state, {name: kind.lower() for name, kind in id_types.items()}
        self._hashes = frozenset(state.forgotten.hashes if state.forgotten else ())
        # Such as the user 0, where the user's own table has that for every guest.
        self._no_ids = state.source["events"].no_ids if "events" in state.source else {}
        # Among events with no times, a few with one would make the next build validate on those alone.
        self._has_times = any(record.shape.time for record in state.models.values())

    def events(self, events: list[Event]) -> list[tuple[Any, ...]]:
        """Those of forgotten users are left out."""
        now, rows = time.time() if self._has_times else None, []
        latest = time.time() + MOST_SECONDS_AHEAD
        for place, event in enumerate(events):
            try:
                user, basket = self.id("user", event.user_id), self.id("basket", event.basket_id)
                seconds = now if event.timestamp is None else _seconds(event.timestamp)
                if seconds and seconds > latest:
                    raise SqlrecError(
                        f'The timestamp "{event.timestamp}" is in the future. Correct it, or leave it out.'
                    )
                item, kind = self._item(event.item_id), self.id("event", event.event)
            except SqlrecError as error:
                raise SqlrecError(f"Event {place + 1}: {error} Nothing was stored.") from None
            if not self._is_forgotten(user):
                event_id = None if event.event_id in (None, "") else str(event.event_id)
                # The database keeps whole microseconds.
                seconds = seconds and round(seconds * 1e6) / 1e6
                numbers = (seconds, event.rating, event.quantity, event.price)
                is_untimed = event.timestamp is None or not self._has_times
                rows.append((event_id, user, item, kind, basket, *numbers, int(is_untimed)))
        return rows

    def stock(self, changes: list[Stock]) -> list[tuple[Any, ...]]:
        return [(self._item(change.item_id), int(change.available)) for change in changes]

    def listed(self, message: Listing, reply: ListReply) -> tuple[Any, ...] | None:
        """The columns of a shown list that are the same each time."""
        if message.preview or not reply.items:
            return None
        items = [item["item_id"] for item in reply.items]
        # `rank` gives back whatever ids it was given.
        if "item_id" in self._types:
            items = [self._if_storable("item", each) for each in items]
        user_id, listed = self._if_storable("user", message.user), msgspec.json.encode(items).decode()
        return user_id, message.placement, reply.model, reply.arm, listed, reply.run_id

    def shown(self, lists: list[tuple[str, tuple[Any, ...], float]]) -> list[tuple[Any, ...]]:
        """A list for someone who has been forgotten is logged under nobody."""
        return [
            (
                request_id,
                None if self._is_forgotten(user) else user,
                placement,
                model,
                arm,
                items,
                seconds,
                run_id,
            )
            for request_id, (user, placement, model, arm, items, run_id), seconds in lists
        ]

    def _is_forgotten(self, user_id: str | None) -> bool:
        forgotten = self._state.forgotten
        return bool(forgotten and user_id and forgotten.hash_of(user_id) in self._hashes)

    def _if_storable(self, role: str, value: str | int | None) -> str | None:
        try:
            return self.id(role, value)
        except SqlrecError:
            return None

    def _item(self, value: str | int) -> str:
        if (item := self.id("item", value)) is None:
            raise SqlrecError(f'"{value}" is no item_id.')
        return item

    def id(self, role: str, value: str | int | None) -> str | None:
        if value is None or is_no_id(role, text := stored_id(self._state, role, value)):
            return None
        if not self._state.source:
            return text
        if text in self._no_ids.get(f"{role}_id", ()):
            return None
        if (kind := self._types.get(f"{role}_id")) is None:
            return text
        # An id that the events table cannot hold would make every later build fail.
        try:
            if kind == "uuid":
                return str(uuid.UUID(text))
            fits = int(text).bit_length() < _BITS.get(kind.removeprefix("u"), 32)
            if fits and str(int(text)) == text and not (kind.startswith("u") and int(text) < 0):
                return text
        except ValueError:
            pass
        raise SqlrecError(f'{role}_id is "{text}", but in your events table it has the type {kind}.')


def _seconds(timestamp: str | float) -> float:
    try:
        if isinstance(timestamp, str):
            moment = datetime.fromisoformat(timestamp.strip())
            return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC).timestamp()
        return next(timestamp * unit / 1e6 for limit, unit in EPOCH_UNITS if 0 <= timestamp < limit)
    except (ValueError, OverflowError, StopIteration):
        raise SqlrecError(
            f'The timestamp "{timestamp}" is not a time such as 2026-03-04T17:30:00Z.'
        ) from None


def from_query(kind: type[Message], query: list[tuple[str, str]]) -> Message:
    """A name that the route does not have is a parameter of the placement."""
    values: dict[str, Any] = {}
    has_params = "params" in kind.__struct_fields__ and any(name == "placement" for name, _ in query)
    for name, value in query:
        if name == "item" and kind is Recommend:
            values.setdefault(name, []).append(value)
            continue
        is_own = name in kind.__struct_fields__ and name != "params"
        if name in (given := values.setdefault("params", {}) if has_params and not is_own else values):
            raise SqlrecError(f"Give {name} only once.")
        given[name] = value
    return msgspec.convert(values, kind, strict=False)
