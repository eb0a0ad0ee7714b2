"""What servers have put in the journal. Answers read it beside the database, until a load or a build takes it in."""

import logging
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from datetime import UTC, datetime

from sqlrec.commands.live import exported
from sqlrec.commands.locating import LIVE_EVENTS, cast_ids, locate, open_source, with_posted
from sqlrec.commands.session import Session
from sqlrec.dialects import Sql
from sqlrec.errors import EngineError
from sqlrec.execution.inline import Inline
from sqlrec.execution.steps import Steps
from sqlrec.pipeline.source import Source, their_events
from sqlrec.relations import Relation, Subquery
from sqlrec.storage.journal import open_file, others_beside
from sqlrec.storage.journal.base import Kind
from sqlrec.storage.store import Store

log = logging.getLogger("sqlrec")

DAY = 86_400


def id_types(store: Store) -> dict[str, Sql]:
    """The types of those ids that are not text, as they may be in a table of the user's own."""
    if "events" not in store.state.source:
        return {}
    events = open_source(Inline(store.engine.dialect), store, store.state.source).events
    return cast_ids(store.engine, events)


def current_source(
    session: Session, store: Store, steps: Steps, always: bool = False
) -> tuple[Source, dict[str, Relation]]:
    """The source as it will be once the journal is taken in, and the journal's tables that it reads.

    With `always`, it reads the posted events even if there are none yet.
    """
    tables: dict[str, Relation] = {}
    location = locate(session, store)
    source, journal = open_source(steps, store, location), session.journal()
    if journal is None:
        return source, tables
    head, position = journal.head(), journal.taken_in(store.state)

    def waiting(kind: Kind) -> Relation:
        table = journal.readable_by(store.engine, kind, position)
        tables[kind] = steps.view(f"journal_{kind}", "store/all_rows", relation=table)
        return steps.view(f"posted_{kind}", "journal/after", table=tables[kind], position=position)

    if always or head.events > position:
        posted = steps.view("posted", "journal/as_events", posted=waiting("events"), types=id_types(store))
        found = location.get("events")
        theirs = their_events(steps, store.engine.source(found.table), found)[0] if found else None
        source = replace(source, events=with_posted(steps, source.events, posted, theirs))
    if head.stock > position:
        source = _with_stock(steps, store, source, waiting("stock"))
    return source, tables


def _with_stock(steps: Steps, store: Store, source: Source, stock: Relation) -> Source:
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


def absorb(session: Session, last_load: int | None = None) -> None:
    """Move what the journal holds into the database. The position is stored with it, so it happens once.

    A command that has just loaded files gives the `last_load` before those.
    """
    if (journal := session.journal()) is None:
        return
    engine = session.engine
    with engine.scratch_space():
        store, head = session.store(), journal.head()
        _expire_impressions(store, head.keep_days)
        after, steps = journal.taken_in(store.state), Inline(engine.dialect)
        if head.position <= after or not (store.table("events") or "events" in store.state.source):
            return

        def rows(kind: Kind) -> Relation | None:
            table = journal.readable_by(engine, kind, after)
            found = steps.view(kind, "journal/between", table=table, after=after, until=head.position)
            return found if engine.count(found) else None

        events, stock, shown, types = rows("events"), rows("stock"), rows("shown"), id_types(store)
        with store.publishing():
            if events:
                _add_events(store, events, store.state.last_load if last_load is None else last_load)
            # A catalogue of the user's own is theirs to change, and it stands again from now on.
            if stock and "items" not in store.state.source:
                source = _with_stock(steps, store, open_source(steps, store, store.state.source), stock)
                assert source.catalog
                store.put_step("items", source.catalog)
                store.state.items_version += 1
            if shown:
                oldest = time.time() - head.keep_days * DAY
                store.append(
                    "impressions",
                    engine.render("journal/impressions", shown=shown, types=types, oldest=oldest),
                )
            store.state.journal_positions[journal.name] = head.position


def _expire_impressions(store: Store, keep_days: float) -> None:
    if not (impressions := store.table("impressions")):
        return
    period, oldest = store.state.experiment_period, time.time() - keep_days * DAY
    params = {"impressions": impressions, "oldest": oldest, "test_start": period and period.start.time}
    if store.engine.fetch("journal/expire", **params, delete=False).values[0][0]:
        with store.publishing():
            store.engine.fetch("journal/expire", **params, delete=True)
            store.state.has_deleted_rows = True


def _add_events(store: Store, posted: Relation, last_load: int) -> None:
    engine, state = store.engine, store.state
    read = engine.count(posted)
    if store.table("events"):
        events = Subquery(engine.render("journal/as_events", posted=posted, types={}))
        _add_load(store, events, untimed=False)
        if _add_load(store, events, untimed=True):
            state.untimed_loads.append((state.last_load, last_load))
        exported.set_aside(store)
    else:
        new = engine.render("journal/live_events", posted=posted)
        if earlier := store.table(LIVE_EVENTS):
            new = engine.render("journal/unmatched", posted=Subquery(new), stored=earlier, their_table=None)
        store.append(LIVE_EVENTS, new)
    state.events_version += 1
    log.info(f"Took in {read:,} event(s) that were posted to `sqlrec serve`.")


def _add_load(store: Store, posted: Relation, untimed: bool) -> bool:
    """Those that came with no time are a load of their own, since they are matched with exports in another way."""
    engine, state = store.engine, store.state
    rows = engine.render("journal/as_load", posted=posted, untimed=untimed, load_id=state.last_load + 1)
    if not (read := engine.count(Subquery(rows))):
        return False
    state.last_load += 1
    store.append("events", rows)
    load = {"load_id": state.last_load, "kind": "events", "source": exported.SOURCE}
    load |= {"loaded_at": datetime.now(UTC).replace(tzinfo=None, microsecond=0), "skipped": 0}
    load |= {"read": read, "loaded": read, "already_there": 0}
    store.append("loads", engine.render("loads/load", load=load))
    return True


def erase(session: Session, user_ids: Sequence[str]) -> None:
    """Take them out of the journals, which also makes every server read the database again."""
    if journal := session.journal():
        journal.erase(user_ids)
    for path in others_beside(session.file, session.journal_file):
        with closing(open_file(path)) as other:
            other.erase(user_ids)


def say_what_is_stranded(session: Session) -> None:
    """Only the user knows whether a database that was replaced or renamed is meant to be this one."""
    for path in others_beside(session.file, session.journal_file):
        # It is not this database's, so damage to it must not stop a build.
        with suppress(EngineError), closing(open_file(path)) as other:
            if other.head().events <= other.taken_in(session.store().state):
                continue
        log.warning(
            "%s has events that were posted to an earlier database, and they do not count in this one. "
            "To count them, stop any server, run `sqlrec build`, and rename that file to %s. Or else delete it.",
            path,
            session.journal_file and session.journal_file.name,
        )
