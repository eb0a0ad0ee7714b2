"""An event that was posted and is also in a loaded file counts once, and outlives that file's rows."""

from sqlrec.relations import Subquery
from sqlrec.storage.store import Store

#: What `loads` calls posted events.
SOURCE = "sqlrec serve"
#: The posted events that another load stands for.
ASIDE = "sqlrec_exported_events"


def posted_loads(store: Store) -> list[int]:
    engine, loads = store.engine, store.table("loads")
    records = engine.rows(engine.all_rows(loads)).records() if loads else []
    return [load["load_id"] for load in records if load["source"] == SOURCE]


def set_aside(store: Store) -> int:
    """Take those events out of `events`, while publishing. Returns how many there were."""
    if not (load_ids := posted_loads(store)):
        return 0
    engine, params = store.engine, {"events": store.table("events"), "posted_loads": load_ids}
    twice = engine.render("journal/exported", **params, delete=False)
    if count := engine.count(Subquery(twice)):
        store.append(ASIDE, twice)
        engine.fetch("journal/exported", **params, delete=True)
    engine.fetch("journal/recount", **params, loads=store.table("loads"))
    return count


def set_all_aside(store: Store) -> None:
    """Call it while publishing, before `events` is replaced."""
    if load_ids := posted_loads(store):
        posted = store.engine.render("journal/of_loads", events=store.table("events"), load_ids=load_ids)
        store.append(ASIDE, posted)


def bring_back(store: Store) -> int:
    """Call it while publishing, when a load has gone. Returns how many events count again."""
    if not (aside := store.table(ASIDE)):
        return 0
    engine, events = store.engine, store.engine.published("events")
    before = engine.count(events)
    engine.fetch("journal/bring_back", events=events, aside=aside, loads=store.table("loads"))
    set_aside(store)
    return engine.count(events) - before
