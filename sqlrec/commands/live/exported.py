"""An event that was posted and is also in a loaded file counts once, and outlives that file's rows."""

from sqlrec.relations import Relation, Subquery
from sqlrec.storage.store import Store

#: What `loads` calls posted events.
SOURCE = "sqlrec serve"
#: The posted events that another load stands for.
ASIDE = "sqlrec_exported_events"


def posted_loads(store: Store) -> list[int]:
    engine, loads = store.engine, store.table("loads")
    records = engine.rows(engine.all_rows(loads)).records() if loads else []
    return [load["load_id"] for load in records if load["source"] == SOURCE]


def without_untimed(store: Store, events: Relation) -> Relation:
    """A file's rows are not compared with what was posted with no time, since `set_aside` pairs those off."""
    if not (load_ids := [load_id for load_id, _ in store.state.untimed_loads]):
        return events
    return Subquery(store.engine.render("journal/without_loads", events=events, load_ids=load_ids))


def set_aside(store: Store) -> int:
    """Take those events out of `events`, while publishing. Returns how many there were."""
    if not (load_ids := posted_loads(store)):
        return 0
    engine, events = store.engine, store.engine.published("events")
    params, before = {"events": events, "posted_loads": load_ids}, engine.count(events)
    if not store.table(ASIDE):
        store.put_table(ASIDE, engine.render("results/no_rows", relation=events))
    untimed = [each for each in store.state.untimed_loads if each[0] in load_ids]
    engine.fetch("journal/set_aside", **params, aside=store.table(ASIDE), untimed_loads=untimed)
    engine.fetch("journal/recount", **params, loads=store.table("loads"))
    return before - engine.count(events)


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
