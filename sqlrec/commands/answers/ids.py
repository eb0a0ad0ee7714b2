"""Ids as someone types them in a question, turned into those that are stored."""

import re
from collections.abc import Sequence

from sqlrec.errors import SqlrecError
from sqlrec.storage.ids import stored_id
from sqlrec.storage.store import Store

MOST_ITEMS = 10_000
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


def typed_items(store: Store, values: Sequence[object]) -> list[str]:
    if len(values) > MOST_ITEMS:
        raise SqlrecError(
            f"A question may name {MOST_ITEMS:,} items at most, and this one has {len(values):,}."
        )
    return [typed_id(store, "item", value) for value in values]


def typed_id(store: Store, role: str, value: object) -> str:
    """The stored spelling of a "user" or "item" id. Letter case counts in text, but not in a uuid column."""
    text = stored_id(store.state, role, value)
    if text != text.lower() and _UUID.fullmatch(text) and (lists := store.table("recommendations")):
        return text.lower() if store.engine.columns(lists)[f"{role}_id"].lower() == "uuid" else text
    return text
