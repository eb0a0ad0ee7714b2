"""Titles from order lines. They fill `items` until a catalogue brings titles of its own."""

from sqlrec.dialects import Sql
from sqlrec.ingest.item_columns import title_among
from sqlrec.storage.store import Store

#: One row per load, item and title, so that a load's titles can be taken back with it.
COUNTS = "sqlrec_titles"


def count(store: Store, rows: Sql, lines: Sql | int) -> None:
    store.append(
        COUNTS,
        store.engine.render("loads/count_titles", rows=rows, lines=lines, load_id=store.state.last_load),
    )


def discard(store: Store, load_id: int | None = None) -> None:
    """The titles of one load, or of all."""
    if table := store.table(COUNTS):
        store.engine.fetch("loads/delete", table=table, column="load_id", value=load_id or Sql("load_id"))


def refresh(store: Store) -> None:
    engine, state, counts, items = store.engine, store.state, store.table(COUNTS), store.table("items")
    others = [name for name in (engine.columns(items) if items else []) if name != "item_id"]
    if not counts or "items" in state.source or (title_among(others) and not state.titles_from_events):
        return
    if not items and "items" in engine.objects():
        return
    catalogue = items if state.items_version else None
    state.titles_from_events = bool(engine.count(counts))
    if state.titles_from_events:
        others = [name for name in others if name != "title"]
        store.put_table(
            "items", engine.render("loads/titled_items", titles=counts, items=catalogue, others=others)
        )
    elif not catalogue:
        store.drop("items")
