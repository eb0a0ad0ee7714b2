"""What servers have put in the journal. Answers read it beside the database, until a load or a build takes it in."""

import logging
import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

from sqlrec.commands.locating import LIVE_EVENTS, cast_ids, locate, open_source
from sqlrec.commands.session import Session
from sqlrec.dialects import Sql
from sqlrec.execution.inline import Inline
from sqlrec.execution.steps import Steps
from sqlrec.pipeline.source import Source
from sqlrec.storage.journal.base import Kind
from sqlrec.storage.store import Store

log = logging.getLogger("sqlrec")

#: What `loads` calls posted events.
SOURCE = "sqlrec serve"


def id_types(store: Store) -> dict[str, Sql]:
    """The types of those ids that are not text, as they may be in a table of the user's own."""
    if "events" not in store.state.source:
        return {}
    events = open_source(Inline(store.engine.dialect), store, store.state.source).events
    return cast_ids(store.engine, events)


def current_source(
    session: Session, store: Store, steps: Steps, always: bool = False
) -> tuple[Source, dict[str, Sql]]:
    """The source as it will be once the journal is taken in, and the journal's tables that it reads.

    With `always`, it reads the posted events even if there are none yet.
    """
    tables: dict[str, Sql] = {}
    source, journal = open_source(steps, store, locate(session, store)), session.journal()
    if journal is None:
        return source, tables
    head, position = journal.head(), store.state.journal_position

    def waiting(kind: Kind) -> Sql:
        table = journal.readable_by(store.engine, kind, position)
        tables[kind] = steps.view(f"journal_{kind}", "store/all_rows", relation=table)
        return steps.view(f"posted_{kind}", "journal/after", table=tables[kind], position=position)

    if always or head.events > position:
        posted = steps.view(
            "posted", "journal/as_events", posted=waiting("events"), types=id_types(store), load_id=None
        )
        source = replace(
            source, events=steps.view("events", "journal/all_events", stored=source.events, posted=posted)
        )
    if head.stock > position:
        source = _with_stock(steps, store, source, waiting("stock"))
    return source, tables


def _with_stock(steps: Steps, store: Store, source: Source, stock: Sql) -> Source:
    columns, available = dict(source.catalog_columns), source.catalog_column("available")
    id_type = columns.get("item_id") or id_types(store).get("item_id") or store.engine.dialect.text
    catalog = steps.view(
        "catalog",
        "journal/catalog",
        catalog=source.catalog,
        columns=list(columns),
        available=available,
        stock=stock,
        id_type=Sql(id_type),
    )
    types = {"item_id": id_type} | columns | {available or "available": "boolean"}
    return replace(source, catalog=catalog, catalog_columns=tuple(types.items()))


def absorb(session: Session) -> None:
    """Move what the journal holds into the database. The position is stored with it, so it happens once."""
    if (journal := session.journal()) is None:
        return
    engine = session.engine
    with engine.scratch_space():
        store, head = session.store(), journal.head()
        _drop_exported(store)
        after, steps = store.state.journal_position, Inline(engine.dialect)
        if head.position <= after or not (store.table("events") or "events" in store.state.source):
            return

        def rows(kind: Kind) -> Sql | None:
            table = journal.readable_by(engine, kind, after)
            found = steps.view(kind, "journal/between", table=table, after=after, until=head.position)
            return found if engine.count(Sql(f"{found} as found")) else None

        events, stock, shown, types = rows("events"), rows("stock"), rows("shown"), id_types(store)
        with store.publishing():
            if events:
                _add_events(store, events)
            # A catalogue of the user's own is theirs to change, and it stands again from now on.
            if stock and "items" not in store.state.source:
                source = _with_stock(steps, store, open_source(steps, store, store.state.source), stock)
                store.put_table("items", engine.all_rows(Sql(f"{source.catalog} as items")))
                store.state.items_version += 1
            if shown:
                store.append("impressions", engine.render("journal/impressions", shown=shown, types=types))
            if impressions := store.table("impressions"):
                engine.fetch(
                    "journal/expire", impressions=impressions, oldest=time.time() - head.keep_days * 86400
                )
            store.state.journal_position = head.position


def _drop_exported(store: Store) -> None:
    """A load skips only events that are equal in every column, and a site often posts fewer than it exports."""
    engine, loads = store.engine, store.table("loads")
    records = engine.rows(engine.all_rows(loads)).records() if loads else []
    posted_loads = [load["load_id"] for load in records if load["source"] == SOURCE]
    if not posted_loads or max(posted_loads) == store.state.last_load:
        return
    params = {"events": store.table("events"), "posted_loads": posted_loads}
    if twice := engine.fetch("journal/exported", **params, delete=False).values[0][0]:
        with store.publishing():
            engine.fetch("journal/exported", **params, delete=True)
            store.state.events_version += 1
        log.info(f"{twice:,} event(s) had also been posted to `sqlrec serve`. Each counts once.")


def _add_events(store: Store, posted: Sql) -> None:
    engine, state = store.engine, store.state
    read = engine.count(Sql(f"{posted} as posted"))
    if events := store.table("events"):
        state.last_load += 1
        before = engine.count(events)
        new = engine.render(
            "journal/as_events", posted=posted, types={}, load_id=state.last_load, stored=events
        )
        store.append("events", new)
        loaded = engine.count(events) - before
        load = {"load_id": state.last_load, "kind": "events", "source": SOURCE}
        load |= {"loaded_at": datetime.now(UTC).replace(tzinfo=None, microsecond=0), "skipped": 0}
        load |= {"read": read, "loaded": loaded, "already_there": read - loaded}
        store.append("loads", engine.render("loads/load", load=load))
    else:
        store.append(LIVE_EVENTS, engine.render("journal/live_events", posted=posted))
    state.events_version += 1
    log.info(f"Took in {read:,} event(s) that were posted to `sqlrec serve`.")


def erase(session: Session, user_ids: Sequence[str]) -> None:
    """Take them out of the journal, which also makes every server read the database again."""
    if journal := session.journal():
        journal.erase(user_ids)
