"""Where a person is named. Tables are found by their columns, so a new table is searched without being listed."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from sqlrec.pipeline.source import Location, Source
from sqlrec.relations import Relation
from sqlrec.storage import kept, results
from sqlrec.storage.store import Store

USER_COLUMNS = ("user_id", "followed_id")
NAMES_A_PERSON = re.compile("user|person|author|owner|creator|seller|customer|member", re.IGNORECASE)


def spellings(user_id: str) -> list[str]:
    """An accent can be part of its letter or follow it. A source table, or an older load, may hold both."""
    return sorted({user_id, unicodedata.normalize("NFC", user_id), unicodedata.normalize("NFD", user_id)})


def count(
    store: Store, relation: Relation | None, columns: Sequence[str], user_ids: list[str]
) -> Counter[str]:
    if not (relation and columns):
        return Counter()
    found = store.engine.fetch("forget/mentions", relation=relation, columns=columns, users=user_ids)
    return Counter(dict(found.values))


def count_events(store: Store, source: Source | None, user_ids: list[str]) -> Counter[str]:
    """With the guests' lines in their baskets."""
    found = count(store, source.events if source else None, ["user_id"], user_ids)
    if source and source.shape.basket:
        found.update(
            dict(store.engine.fetch("forget/guest_lines", events=source.events, users=user_ids).values)
        )
    return found


def user_columns(store: Store, relation: Relation) -> list[str]:
    return [name for name in store.engine.columns(relation) if name in USER_COLUMNS]


def loaded_tables(store: Store) -> list[str]:
    """The tables with a user column that no build makes."""
    runs = kept.every_run(store.state).values()
    built = {*results.NAMES, *(name for record in runs for name in record.tables.values())}
    built |= {name for tables in _of_runs(store) for name in tables.values()}
    # `follows` is a view. A column of the catalogue may be called user_id, but its rows are items.
    names = [name for name in store.names() if name not in built | {"follows", "items"}]
    return [name for name in names if user_columns(store, store.engine.published(name))]


def _of_runs(store: Store) -> list[dict[str, str]]:
    return [
        kept.where(store.state, record) for record in kept.every_run(store.state).values() if record.tables
    ]


def in_own_tables(store: Store, user_ids: list[str]) -> dict[str, Counter[str]]:
    """How often each of sqlrec's tables names each user. A model may know someone whose events have gone."""
    of_models = [tables["users"] for tables in _of_runs(store)]
    tables = {name: store.engine.published(name) for name in (*loaded_tables(store), *of_models)}
    return {name: count(store, table, user_columns(store, table), user_ids) for name, table in tables.items()}


def in_their_tables(store: Store, location: Location, user_ids: list[str]) -> list[str]:
    """The tables that --source and its like name, and that still hold one of the users."""
    return [
        found.table
        for found in location.values()
        if count(
            store,
            store.engine.source(found.table),
            [
                name
                for role, name in (*found.columns.items(), *found.second_columns.items())
                if role in ("user", "followed")
            ],
            user_ids,
        )
    ]


def in_item_columns(store: Store, source: Source, user_ids: list[str]) -> list[str]:
    """The columns of the catalogue that are named like a person, and hold one of the ids."""
    # One empty cell turns a column of whole numbers into doubles or decimals.
    written = [user_id + ending for user_id in user_ids for ending in ("", ".0", ".00")]
    return [
        name
        for name, _ in source.catalog_columns
        if NAMES_A_PERSON.search(name) and count(store, source.catalog, [name], written)
    ]
