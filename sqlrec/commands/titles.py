"""Titles from order lines. They fill `items` until a catalogue brings titles of its own."""

from dataclasses import replace

from sqlrec.dialects import Sql
from sqlrec.execution.runner import Runner
from sqlrec.ingest.item_columns import title_among
from sqlrec.pipeline.source import Location, their_events
from sqlrec.relations import Relation, Statement
from sqlrec.storage.store import Store


def are_wanted(store: Store, location: Location) -> bool:
    if "items" in location:
        return False
    if items := store.table("items"):
        return store.state.titles_from_events or not title_among(store.engine.columns(items))
    return "items" not in store.engine.objects()


def titled_items(store: Store, counts: Relation) -> Statement:
    """A SELECT of the new `items`. `counts` says how many lines give each item each title."""
    items = store.table("items") if store.state.items_version else None
    types = store.engine.columns(items) if items else {}
    others = [name for name in types if name not in ("item_id", "title")]
    return store.engine.render(
        "loads/titled_items",
        titles=counts,
        items=items,
        others=others,
        id_type=Sql(types.get("item_id", "")),
        only_stock=others == ["available"],
    )


def from_source(steps: Runner, store: Store, location: Location) -> Relation | None:
    """The new `items`, where the events are a table of the user's own that names them."""
    found = location.get("events")
    if not (found and "title" in found.columns and are_wanted(store, location)):
        return None
    # An event's type is any text, so a title can be read in its place.
    columns = {"item": found.columns["item"], "event": found.columns["title"]}
    lines, _ = their_events(
        steps,
        store.engine.source(found.table),
        replace(found, columns=columns, time_form="timestamp", has_gaps=False),
    )
    rows = steps.view("titled_lines", "loads/titled_lines", events=lines)
    counts = steps.table("title_counts", "loads/count_titles", rows=rows, lines=1, load_id=0)
    return steps.add_table("titled_items", titled_items(store, counts)) if steps.count(counts) else None
