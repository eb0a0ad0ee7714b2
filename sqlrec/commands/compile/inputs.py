"""The tables that compiled SQL reads, and their columns: from a database, or from the options alone."""

import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from sqlrec.commands.locating import locate
from sqlrec.commands.session import Session
from sqlrec.engines.names import split_name
from sqlrec.errors import SqlrecError
from sqlrec.execution.script import Script
from sqlrec.ingest.headers import NO_COLUMN, chosen_columns, match_columns
from sqlrec.ingest.options import Columns
from sqlrec.pipeline.forgotten import Forgotten, without_forgotten
from sqlrec.pipeline.source import Location, Source, SourceTable, their_events, their_follows, their_items
from sqlrec.storage.store import Store

log = logging.getLogger("sqlrec")

USUAL_COLUMNS = {"user": "user_id", "item": "item_id"}


@dataclass(frozen=True)
class Inputs:
    #: As `locate` gives it: "events", and perhaps "items", "follows" and "tags".
    location: Location
    #: The type of each of the items' columns.
    item_types: dict[str, str] = field(default_factory=dict)
    forgotten: Forgotten | None = None

    def tables(self) -> dict[str, list[str]]:
        """The parts of each table's name."""
        return {kind: split_name(found.table) for kind, found in self.location.items()}

    def source(self, steps: Script) -> Source:
        found = self.location
        named = {kind: steps.target.source(kind, parts) for kind, parts in self.tables().items()}
        events, shape = their_events(steps, named["events"], found["events"])
        catalog, columns = (
            their_items(steps, named["items"], found["items"].columns["item"], self.item_types)
            if "items" in found
            else (None, ())
        )
        follows = their_follows(steps, named["follows"], found["follows"]) if "follows" in found else None
        source = Source(events, shape, catalog, columns, follows, named.get("tags"))
        return without_forgotten(steps, self.forgotten, source, found)


def from_database(session: Session, store: Store, columns: Columns) -> Inputs:
    """What `build` would read there."""
    engine, location = store.engine, locate(session, store, columns)
    for kind in ("events", "items", "follows", "tags"):
        if kind not in location and (own := store.table(kind)):
            # Without the file's name, which changes when it is copied or attached.
            schema, name = (part.replace('"', '""') for part in split_name(str(own))[-2:])
            names = match_columns(list(engine.columns(own)), Columns(), kind)
            names |= {"load": "load_id"} if "load_id" in engine.columns(own) else {}
            location[kind] = SourceTable(f'"{schema}"."{name}"', names)
    if "events" not in location:
        raise SqlrecError(f"{engine.label} has no events. Name a table with --source, or leave out --db.")
    items = location.get("items")
    return Inputs(
        location, engine.columns(engine.source(items.table)) if items else {}, store.state.forgotten
    )


def is_sample(session: Session, store: Store) -> bool:
    """Whether the database has loaded events, and so only stands in for the table that --source names."""
    return bool(session.source and store.table("events"))


def from_sample(session: Session, store: Store, columns: Columns, catalog_columns: str | None) -> Inputs:
    """The table's columns are taken to have the names that the sample's had."""
    headers = next(reversed(store.state.event_headers), {})
    # A header with one of these in it stands for two columns.
    usual = {
        role: name for role, name in headers.items() if role != "title" and not re.search(r" (\+|or) ", name)
    }
    inputs = from_options(session, columns, catalog_columns, usual or USUAL_COLUMNS)
    return replace(inputs, forgotten=store.state.forgotten)


def from_options(
    session: Session, columns: Columns, catalog_columns: str | None, usual: Mapping[str, str] = USUAL_COLUMNS
) -> Inputs:
    chosen = chosen_columns(columns, "events")
    for role, name in chosen.items():
        if name.isdecimal():
            raise SqlrecError(f"With no table to look at, --{role}-column must be a name and not a position.")
    names = {role: name for role, name in {**usual, **chosen}.items() if name != NO_COLUMN}
    if "item" not in names:
        raise SqlrecError("Events need an item. Name its column with --item-column.")
    location = {"events": SourceTable(session.source or "events", names)}
    log.info(
        "The SQL reads %s of %s. Name other columns with options such as --time-column.",
        ", ".join(names.values()),
        location["events"].table,
    )
    if session.follows_source:
        links = {"user": "user_id", "followed": "followed_id"}
        location["follows"] = SourceTable(session.follows_source, links)
    if bool(session.items_source) != bool(catalog_columns):
        raise SqlrecError(
            "With no table to look at, --items-source and --catalog-columns go together. "
            "List the id first, as in --catalog-columns sku,title,available:boolean,price:double."
        )
    entries = [entry.partition(":") for entry in (catalog_columns or "").split(",") if entry.strip()]
    types = {name.strip(): kind.strip() or "text" for name, _, kind in entries}
    if types and session.items_source:
        location["items"] = SourceTable(session.items_source, {"item": next(iter(types))})
    return Inputs(location, types)
