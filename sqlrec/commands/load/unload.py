"""`unload`: take one load of events back."""

import logging
from typing import Any

from sqlrec.commands.load import titles
from sqlrec.commands.session import Session
from sqlrec.errors import SqlrecError
from sqlrec.rows import Rows
from sqlrec.storage.store import Store

log = logging.getLogger("sqlrec")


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
        removed = take_back(store, load_id)
        titles.refresh(store)
        if removed and load_id <= store.state.last_built_load:
            store.state.unloaded_after_run = store.state.last_run
        if len(loads) == 1:
            store.state.event_headers = []
    for later in loads.values():
        is_apart = later["first_time"] and load["first_time"] and later["first_time"] > load["last_time"]
        if (
            removed
            and later["load_id"] > load_id
            and later["loaded"]
            and later["already_there"]
            and not (later["holds_span"] or is_apart)
        ):
            log.warning(
                "%s may have had some of these events too. Load it again to keep those.", later["source"]
            )
    if removed and store.state.models:
        log.info("Stored lists still count these events. Run `sqlrec build`.")
    return Rows(["load_id", "source", "removed"], [(load_id, load["source"], removed)])


def event_loads(store: Store) -> list[dict[str, Any]]:
    table = store.table("loads")
    loads = store.engine.rows(store.engine.all_rows(table)).records() if table else []
    return sorted((load for load in loads if load["kind"] == "events"), key=lambda load: load["load_id"])


def take_back(store: Store, load_id: int) -> int:
    """Call it while publishing. Returns how many events have gone."""
    later = [load for load in event_loads(store) if load["load_id"] > load_id]
    heirs = [load for load in later if load["holds_span"] and load["loaded"] and load["already_there"]]
    tables = {name: store.table(name) for name in ("events", "loads")}
    removed = int(store.engine.fetch("loads/take_back", load_id=load_id, heirs=heirs, **tables).values[0][0])
    titles.discard(store, load_id)
    store.state.events_version += 1
    store.state.has_deleted_rows = True
    return removed
