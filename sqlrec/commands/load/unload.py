"""`unload`: take one load of events back."""

import logging
from typing import Any

from sqlrec.commands.live import exported
from sqlrec.commands.load import titles
from sqlrec.commands.session import Session
from sqlrec.dialects import Sql
from sqlrec.errors import SqlrecError
from sqlrec.relations import Relation
from sqlrec.rows import Rows
from sqlrec.storage.store import Store

log = logging.getLogger("sqlrec")

#: What makes an event the same as another. A price does not, since older formats kept none.
IDENTITY = [
    Sql(name) for name in ("user_id", "item_id", "timestamp", "event", "rating", "quantity", "basket_id")
]
#: The stored events that a later load had too, unless it had all those in its span of time.
SHARED = "sqlrec_shared_events"


def unload(session: Session, load_id: int) -> Rows:
    store = session.store()
    if not store.table("events"):
        raise SqlrecError(f"{store.engine.label} has no loaded events, so there is no load to take back.")
    with store.publishing():
        loads = {load["load_id"]: load for load in event_loads(store)}
        if not (load := loads.get(load_id)):
            raise SqlrecError(
                f'No load of events has the id {load_id}. List them with `sqlrec query "from loads"`. '
                "To undo a load of another kind, load the right file with --replace."
            )
        removed = take_back(store, load)
        titles.refresh(store)
        if removed and load_id <= store.state.last_built_load:
            store.state.unloaded_after_run = store.state.last_run
        if not event_loads(store):
            store.state.event_headers = []
    if removed < load["loaded"]:
        log.info("Events that another load had too, or that were posted, stay.")
    if removed and store.state.models:
        log.info("Stored lists still count these events. Run `sqlrec build`.")
    return Rows(["load_id", "source", "removed"], [(load_id, load["source"], removed)])


def event_loads(store: Store) -> list[dict[str, Any]]:
    table = store.table("loads")
    loads = store.engine.rows(store.engine.all_rows(table)).records() if table else []
    return sorted((load for load in loads if load["kind"] == "events"), key=lambda load: load["load_id"])


def count_loads(store: Store, last_load: int) -> int:
    """How many loads of events, up to that one, still stand."""
    return sum(load["load_id"] <= last_load for load in event_loads(store))


def share(store: Store, rows: Relation, nearby: Relation) -> None:
    """Note which of the `nearby` stored events the next load has among its `rows`."""
    if not store.table(SHARED):
        store.put_table(SHARED, store.engine.render("loads/empty_shared", events=rows, identity=IDENTITY))
    load = {"rows": rows, "nearby": nearby, "load_id": store.state.last_load + 1}
    store.engine.fetch("loads/share", shared=store.table(SHARED), identity=IDENTITY, **load)


def take_back(store: Store, load: dict[str, Any]) -> int:
    """Call it while publishing. Later loads of the very same file go too. Returns how many events have gone."""
    load_id, mark, shared = load["load_id"], load["fingerprint"], store.table(SHARED)
    later = [each for each in event_loads(store) if each["load_id"] > load_id and each["already_there"]]
    repeats = [each for each in later if mark and each["fingerprint"] == mark and not each["loaded"]]
    removed = store.engine.fetch(
        "loads/take_back",
        load_id=load_id,
        gone=[each["load_id"] for each in (load, *repeats)],
        heirs=[each for each in later if each not in repeats and (each["holds_span"] or shared)],
        events=store.table("events"),
        loads=store.table("loads"),
        shared=shared,
        identity=IDENTITY,
    ).value
    removed -= exported.bring_back(store)
    titles.discard(store, load_id)
    store.state.events_version += 1
    store.state.has_deleted_rows = True
    return max(int(removed), 0)
