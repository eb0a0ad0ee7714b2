"""Where the events, the catalogue and the follows are: in sqlrec's own tables, or in the user's."""

import logging
import re
from dataclasses import asdict, dataclass, fields
from typing import Any

from sqlrec.dialects import Dialect, Sql
from sqlrec.engines.base import Engine
from sqlrec.errors import SqlrecError
from sqlrec.ingest.options import Columns
from sqlrec.session import Session
from sqlrec.stages.forgotten import without_forgotten
from sqlrec.steps.base import Steps
from sqlrec.storage.store import Store

log = logging.getLogger("sqlrec")


@dataclass(frozen=True)
class Shape:
    """Which of the events' optional columns may hold a value. Steps leave out the work for the rest."""

    user: bool = True
    time: bool = True
    event: bool = True
    rating: bool = True
    quantity: bool = True
    basket: bool = True


@dataclass(frozen=True)
class Source:
    #: (user_id, item_id, timestamp, event, rating, quantity, basket_id)
    events: Sql
    shape: Shape = Shape()
    #: (item_id, and the user's own columns), with the type of each column.
    catalog: Sql | None = None
    catalog_columns: tuple[tuple[str, str], ...] = ()
    #: (user_id, followed_id, weight)
    follows: Sql | None = None
    #: (item_id, tag)
    tags: Sql | None = None

    def catalog_column(self, *wanted: str) -> str | None:
        """The first of these that the catalogue has, as it spells it."""
        spelled = {name.lower(): name for name, _ in self.catalog_columns}
        return next((spelled[name.lower()] for name in wanted if name.lower() in spelled), None)


def locate(session: Session, store: Store, columns: Columns | None = None) -> dict[str, Any]:
    """The user's own tables and their columns: those that the options name, or else those of the last build.

    Commands that take column options give `columns`, and then say how each table that they name is read.
    """
    from sqlrec.ingest.headers import match_columns

    location: dict[str, Any] = dict(store.state.get("source", {}))
    if session.source and store.table("events"):
        raise SqlrecError(
            f"{store.engine.label} holds events that sqlrec loaded, so it cannot also build from --source. "
            "Leave out --source, or give that build a --schema of its own."
        )
    chosen = Columns(**{field.name: getattr(columns, field.name, None) for field in fields(Columns)})
    named = {"events": session.source, "items": session.items_source, "follows": session.follows_source}
    for kind, table in named.items():
        before = location.get(kind, {})
        if not (table := table or before.get("table")):
            continue
        options = chosen if kind == "events" else Columns()
        if table == before.get("table") and not any(asdict(options).values()):
            continue
        types = store.engine.columns(store.engine.source(table))
        names = list(types)
        if kind == "items" and (key := location.get("events", {}).get("columns", {}).get("item")) in names:
            options = Columns(item_column=key)
        location[kind] = {"table": table, "columns": match_columns(names, options, kind, table)}
        if time := location[kind]["columns"].get("time"):
            location[kind]["time_form"] = _time_form(store.engine, table, time, types[time].lower())
    for kind, found in location.items():
        if columns is not None and (named[kind] or (kind == "events" and any(asdict(chosen).values()))):
            _say_mapping(store.engine, kind, found["table"], found["columns"])
    return location


def _say_mapping(engine: Engine, kind: str, table: str, roles: dict[str, str]) -> None:
    from sqlrec.ingest.headers import mapping_notice

    others = [name for name in engine.columns(engine.source(table)) if name not in roles.values()]
    log.info("%s", mapping_notice(table, kind, [f"{role} = {name}" for role, name in roles.items()], others))


def how_to_add_events(dialect: Dialect) -> str:
    """The fix for having none. Files load only into DuckDB."""
    if dialect.name == "duckdb":
        return "Load some with `sqlrec load FILE`, or name a table that has some with --source."
    return "Name a table that has some with `sqlrec build --source TABLE`."


def _time_form(engine: Engine, table: str, column: str, kind: str) -> str | int:
    """How a column holds times: "timestamp", "date", "text", "yyyymmdd", or its units in a second since 1970."""
    if kind.startswith("timestamp"):
        return "timestamp"
    if kind == "date":
        return "date"
    is_number = bool(re.match(r"u?(tiny|small|big|huge)?int(eger)?$|numeric|decimal|double|float|real", kind))
    survey = engine.fetch(
        "interactions/source_times", relation=engine.source(table), column=column, is_number=is_number
    )
    low, high = survey.values[0]
    if is_number and high is not None and low >= 1900_01_01 and high <= 2100_12_31:
        return "yyyymmdd"
    if is_number:
        # Up to the year 5138 in one unit is before 1973 in the next.
        return next((units for units in (1, 10**3, 10**6) if (high or 0) < 1e11 * units), 10**9)
    if high is not None:
        raise SqlrecError(
            f'The column "{column}" of {table} holds "{high}", which is not a time such as 2026-03-04 17:30. '
            "Convert it in a view, or leave it out with --time-column none."
        )
    return "text"


def open_source(steps: Steps, store: Store, location: dict[str, Any]) -> Source:
    """The relations that `locate` found, or else sqlrec's own."""
    engine = store.engine
    events, catalog, follows = store.table("events"), store.table("items"), store.table("follows")
    shape = Shape()
    if found := location.get("events"):
        events, shape = their_events(steps, engine.source(found["table"]), found)
    if events is None:
        raise SqlrecError(f"{engine.label} has no events. {how_to_add_events(engine.dialect)}")
    catalog_columns = tuple(engine.columns(catalog).items()) if catalog else ()
    if found := location.get("items"):
        relation = engine.source(found["table"])
        catalog, catalog_columns = their_items(
            steps, relation, found["columns"]["item"], engine.columns(relation)
        )
    if found := location.get("follows"):
        follows = their_follows(steps, engine.source(found["table"]), found)
    source = Source(events, shape, catalog, catalog_columns, follows, store.table("tags"))
    return without_forgotten(steps, store.state, source, location)


def their_events(steps: Steps, relation: Sql, found: dict[str, Any]) -> tuple[Sql, Shape]:
    columns, form = found["columns"], found.get("time_form", "timestamp")
    events = steps.view("source", "interactions/source", relation=relation, columns=columns, time_form=form)
    return events, Shape(*(field.name in columns for field in fields(Shape)))


def their_items(
    steps: Steps, relation: Sql, key: str, types: dict[str, str]
) -> tuple[Sql, tuple[tuple[str, str], ...]]:
    others = {name: kind for name, kind in types.items() if name not in (key, "item_id")}
    catalog = steps.view(
        "source_items", "interactions/source_items", relation=relation, key=key, others=list(others)
    )
    return catalog, (("item_id", types[key]), *others.items())


def their_follows(steps: Steps, relation: Sql, found: dict[str, Any]) -> Sql:
    return steps.view(
        "source_follows", "interactions/source_follows", relation=relation, columns=found["columns"]
    )
