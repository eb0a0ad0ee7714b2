"""The titles in loaded order lines, counted load by load."""

from sqlrec.commands.titles import are_wanted, titled_items
from sqlrec.dialects import Sql
from sqlrec.relations import Relation
from sqlrec.storage.store import Store

#: One row per load, item and title, so that a load's titles can be taken back with it.
COUNTS = "sqlrec_titles"


def count(store: Store, rows: Relation, lines: Sql | int) -> None:
    store.append(
        COUNTS,
        store.engine.render("loads/count_titles", rows=rows, lines=lines, load_id=store.state.last_load),
    )


def discard(store: Store, load_id: int | None = None) -> None:
    """The titles of one load, or of all."""
    if table := store.table(COUNTS):
        store.engine.fetch("loads/delete", table=table, load_id=load_id)


def refresh(store: Store) -> None:
    engine, state = store.engine, store.state
    if not (counts := store.table(COUNTS)) or not are_wanted(store, state.source):
        return
    state.titles_from_events = bool(engine.count(counts))
    if state.titles_from_events:
        store.put_table("items", titled_items(store, counts))
    elif not state.items_version:
        store.drop("items")
