"""Turn what is posted, and what was shown, into rows of the journal."""

import time
import uuid
from collections.abc import Mapping
from typing import Any

import msgspec

from sqlrec.errors import SqlrecError
from sqlrec.pipeline.dates import seconds_of
from sqlrec.server.messages import Event, Listing, ListReply, Stock
from sqlrec.storage.ids import is_no_id, stored_id
from sqlrec.storage.state import State
from sqlrec.templates import EPOCH_UNITS

# A day's grace, for local times that were written without their zone.
MOST_SECONDS_AHEAD = 86_400
_BITS = {"tinyint": 8, "smallint": 16, "bigint": 64, "hugeint": 64}


class JournalRows:
    """Each id is spelled as this database has it."""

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
            return seconds_of(timestamp.strip())
        return next(timestamp * unit / 1e6 for limit, unit in EPOCH_UNITS if 0 <= timestamp < limit)
    except (ValueError, OverflowError, StopIteration):
        raise SqlrecError(
            f'The timestamp "{timestamp}" is not a time such as 2026-03-04T17:30:00Z.'
        ) from None
