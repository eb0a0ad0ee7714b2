"""Where the events, the catalogue and the follows are: in sqlrec's own tables, or in the user's."""

from dataclasses import asdict, dataclass, fields
from typing import Any

from sqlrec.dialects import Sql
from sqlrec.engines.base import Engine
from sqlrec.errors import SqlrecError
from sqlrec.ingest.options import Columns
from sqlrec.session import Session
from sqlrec.steps.base import Steps
from sqlrec.store import Store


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
    """The user's own tables and their columns: those that the options name, or else those of the last build."""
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
        names = list(store.engine.columns(store.engine.source(table)))
        if kind == "items" and (key := location.get("events", {}).get("columns", {}).get("item")) in names:
            options = Columns(item_column=key)
        location[kind] = {"table": table, "columns": match_columns(names, options, kind, table)}
    return location


def open_source(steps: Steps, store: Store, location: dict[str, Any]) -> Source:
    """The relations that `locate` found, or else sqlrec's own."""
    engine = store.engine
    events, catalog, follows = store.table("events"), store.table("items"), store.table("follows")
    shape = Shape()
    if found := location.get("events"):
        events = _view(steps, engine, "source", found)
        shape = Shape(*(field.name in found["columns"] for field in fields(Shape)))
    if events is None:
        raise SqlrecError(
            f"{engine.label} has no events. Load some with `sqlrec load FILE`, or name a table with --source."
        )
    if found := location.get("items"):
        key = found["columns"]["item"]
        others = [name for name in engine.columns(engine.source(found["table"])) if name not in (key, "item_id")]
        catalog = _view(steps, engine, "source_items", found, key=key, others=others)
    if found := location.get("follows"):
        follows = _view(steps, engine, "source_follows", found)
    catalog_columns = tuple(engine.columns(catalog).items()) if catalog else ()
    return Source(events, shape, catalog, catalog_columns, follows, store.table("tags"))


def _view(steps: Steps, engine: Engine, name: str, found: dict[str, Any], **params: Any) -> Sql:
    relation = engine.source(found["table"])
    return steps.view(name, f"interactions/{name}", relation=relation, columns=found["columns"], **params)
