"""Find the events, the catalogue and the follows: in sqlrec's own tables, or in those that the options name."""

import logging
import re
from dataclasses import asdict, fields, replace

from sqlrec.commands.session import Session
from sqlrec.dialects import Sql
from sqlrec.errors import SqlrecError
from sqlrec.execution.engine import Engine
from sqlrec.execution.inline import Inline
from sqlrec.execution.steps import Steps
from sqlrec.ingest.cells import form_of_numbers
from sqlrec.ingest.headers import mapping_notice, match_columns
from sqlrec.ingest.in_place import as_export, surveyed
from sqlrec.ingest.options import Columns
from sqlrec.pipeline.forgotten import without_forgotten
from sqlrec.pipeline.source import (
    VECTORS_TABLE,
    Location,
    Shape,
    Source,
    SourceTable,
    how_to_add_events,
    their_events,
    their_follows,
    their_items,
)
from sqlrec.relations import Relation
from sqlrec.storage.store import Store

log = logging.getLogger("sqlrec")

#: The events that were posted to a server, where the others are in a table of the user's own.
LIVE_EVENTS = "live_events"
IDS = ("user_id", "item_id", "basket_id")

_NUMBER = re.compile(r"(?i)u?(tiny|small|big|huge)?int(eger)?$|numeric|decimal|double|float|real")


def locate(session: Session, store: Store, columns: Columns | None = None) -> Location:
    """The user's own tables and their columns: those that the options name, or else those of the last build.

    Commands that take column options give `columns`, and then say how each table that they name is read.
    """

    location = dict(store.state.source)
    if session.source and store.table("events"):
        raise SqlrecError(
            f"{store.engine.label} holds events that sqlrec loaded, so it cannot also build from --source. "
            "Leave out --source, or give that build a --schema of its own."
        )
    chosen = Columns(**{field.name: getattr(columns, field.name, None) for field in fields(Columns)})
    named = {
        "events": session.source,
        "items": session.items_source,
        "users": session.users_source,
        "follows": session.follows_source,
    }
    for kind, table in named.items():
        before = location[kind].table if kind in location else None
        if not (table := table or before):
            continue
        options = chosen if kind == "events" else Columns()
        if table == before and not any(asdict(options).values()):
            continue
        types = store.engine.columns(store.engine.source(table))
        names = list(types)
        role = {"items": "item", "users": "user"}.get(kind, "")
        if "events" in location and (key := location["events"].columns.get(role)) in names:
            options = Columns(**{f"{role}_column": key})
        roles = match_columns(names, options, kind, table)
        if "price" in roles and not options.price_column and not _NUMBER.match(types[roles["price"]]):
            del roles["price"]
        location[kind] = SourceTable(table, roles)
        if kind == "events":
            location[kind] = as_export(location[kind], names, options)
        if time := location[kind].columns.get("time"):
            form = _time_form(store.engine, table, time, types[time].lower())
            location[kind] = replace(location[kind], time_form=form)
    before_now = store.state.source.get("events")
    # Guests may turn up in a table at any time. Answers go by what the last build found.
    if (events := location.get("events")) and (columns is not None or events is not before_now):
        guests = getattr(columns, "null_values", None)
        if guests is None and before_now and before_now.table == events.table:
            guests = before_now.guests
        location["events"] = surveyed(store.engine, replace(events, guests=guests))
        if guests is None and "0" in location["events"].no_ids.get("user_id", []):
            log.info("%s: the user 0 is taken for every guest (--null-values says otherwise).", events.table)
    for kind, found in location.items():
        if columns is not None and (named[kind] or (kind == "events" and any(asdict(chosen).values()))):
            _say_mapping(store.engine, kind, found.table, found.columns)
    return location


def _say_mapping(engine: Engine, kind: str, table: str, roles: dict[str, str]) -> None:

    others = [name for name in engine.columns(engine.source(table)) if name not in roles.values()]
    log.info("%s", mapping_notice(table, kind, [f"{role} = {name}" for role, name in roles.items()], others))


def _time_form(engine: Engine, table: str, column: str, kind: str) -> str:
    """A value for `SourceTable.time_form`."""
    if kind.startswith("timestamp"):
        return "timestamp"
    if kind == "date":
        return "date"
    is_number = bool(_NUMBER.match(kind))
    survey = engine.fetch(
        "interactions/source_times", relation=engine.source(table), column=column, is_number=is_number
    )
    low, high = survey.values[0]
    if is_number and (form := form_of_numbers(low or 0, high or 0, high or 0)) in ("counted", "%Y%m%d"):
        return "counted" if form == "counted" else "yyyymmdd"
    if high is not None:
        raise SqlrecError(
            f'The column "{column}" of {table} holds "{high}", which is not a time such as 2026-03-04 17:30. '
            "Convert it in a view, or leave it out with --time-column none."
        )
    return "text"


def open_catalog(
    steps: Steps, store: Store, location: Location
) -> tuple[Relation | None, tuple[tuple[str, str], ...]]:
    """The items, and the type of each of their columns."""
    engine = store.engine
    if found := location.get("items"):
        relation = engine.source(found.table)
        return their_items(steps, relation, found.columns["item"], engine.columns(relation))
    catalog = store.table("items")
    return catalog, tuple(engine.columns(catalog).items()) if catalog else ()


def cast_ids(engine: Engine, events: Relation) -> dict[str, Sql]:
    """The type of each id that is not text, as it may be in a table of the user's own."""
    types = {name: kind for name, kind in engine.columns(events).items() if name in IDS}
    return {name: Sql(kind) for name, kind in types.items() if not re.search("char|text", kind.lower())}


def _with_live_events(steps: Steps, store: Store, theirs: Relation, live: Relation) -> Relation:
    plain = Inline(steps.dialect)
    found = store.state.source["events"]
    types = cast_ids(store.engine, their_events(plain, store.engine.source(found.table), found)[0])
    # A server that has yet to notice a later build reads the later ones from its journal.
    until = max(store.state.journal_positions.values(), default=0)
    taken = steps.view("taken", "journal/between", table=live, after=0, until=until)
    posted = steps.view("live", "journal/as_events", posted=taken, types=types)
    return with_posted(steps, theirs, posted, theirs)


def with_posted(steps: Steps, stored: Relation, posted: Relation, their_table: Relation | None) -> Relation:
    """Both kinds of events, and once only those that are of both.

    Only a table of the user's own can have an event that was posted with no time. A loaded one came before it.
    """
    unmatched = steps.view(
        "unmatched", "journal/unmatched", stored=stored, posted=posted, their_table=their_table
    )
    return steps.view("with_posted", "journal/all_events", stored=stored, posted=unmatched)


def open_source(steps: Steps, store: Store, location: Location) -> Source:
    """The relations that `locate` found, or else sqlrec's own."""
    engine = store.engine
    events, follows = store.events(), store.table("follows")
    shape = Shape()
    if found := location.get("events"):
        events, shape = their_events(steps, engine.source(found.table), found)
        if live := store.table(LIVE_EVENTS):
            events = _with_live_events(steps, store, events, live)
    if events is None:
        raise SqlrecError(f"{engine.label} has no events. {how_to_add_events(engine.dialect)}")
    catalog, catalog_columns = open_catalog(steps, store, location)
    if found := location.get("follows"):
        follows = their_follows(steps, engine.source(found.table), found)
    source = Source(
        events,
        shape,
        catalog,
        catalog_columns,
        follows,
        store.table("tags"),
        store.table("users"),
        vectors=store.table(VECTORS_TABLE),
    )
    if found := location.get("users"):
        relation = engine.source(found.table)
        users, columns = their_items(steps, relation, found.columns["user"], engine.columns(relation), "user")
        source = replace(source, users=users, user_columns=columns)
    elif source.users:
        source = replace(source, user_columns=tuple(engine.columns(source.users).items()))
    return without_forgotten(steps, store.state.forgotten, source, location)
