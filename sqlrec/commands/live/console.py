"""What the server shows beside lists: search results, the runs and warnings, and the items' own columns."""

from typing import Any

from sqlrec.commands.answers.context import ServingContext
from sqlrec.commands.locating import open_source
from sqlrec.commands.session import Session
from sqlrec.commands.status import status
from sqlrec.errors import unknown
from sqlrec.execution.inline import Inline
from sqlrec.placement import Placement
from sqlrec.storage.models import find_built
from sqlrec.storage.store import Store

MOST_FOUND = 8
MOST_RUNS = 10


def search(session: Session, wanted: str, by_title: bool) -> dict[str, Any]:
    context = ServingContext.about(session, session.store(), None)
    params = {"wanted": wanted.strip(), "most": MOST_FOUND}
    titles = context.titles() if by_title else None
    items = context.steps.select("console/items", items=context.encoding.items, titles=titles, **params)
    users = context.steps.select("console/users", events=context.source.events, **params)
    return {"items": session.engine.rows(items).records(), "users": session.engine.rows(users).records()}


def overview(session: Session) -> dict[str, Any]:
    store = session.store()
    placements = session.current_rules(store).placements
    return {
        "runs": store.engine.fetch("console/runs", runs=store.table("runs"), most=MOST_RUNS).records(),
        "serving": [record.run_id for record in store.state.models.values()],
        "has_baskets": "together" in find_built(store).tables,
        "warnings": [
            {name: row[name] for name in ("name", "model", "detail", "fix")}
            for row in status(session).records()
            if row["level"] == "warning"
        ],
        "placements": [
            {"name": name, "params": each.params, "defaults": each.defaults, "page": _page_of(each)}
            for name, each in placements.items()
        ],
    }


def _page_of(placement: Placement) -> str:
    """Which question it is meant for: "recommend", "similar" or "together"."""
    if placement.stored in (None, "never"):
        return "similar" if placement.reads("viewed") else "recommend"
    return str(placement.stored)


def examples(store: Store) -> tuple[str | None, list[str]]:
    """A user and some items that the default model knows."""
    tables = store.tables_of(find_built(store))
    found = store.engine.fetch("console/examples", users=tables["users"], items=tables["items"]).values
    return found[0][0], [item_id for _, item_id in found]


def item_columns(store: Store, names: list[str]) -> dict[str, dict[str, Any]]:
    """These columns of each item, by its id. Lists bring the title themselves."""
    if not (names := [name for name in names if name not in ("title", "item_id")]):
        return {}
    source = open_source(Inline(store.engine.dialect), store, store.state.source)
    for name in names:
        if not source.catalog_column(name):
            raise unknown("column in [serve] item_columns", name, dict(source.catalog_columns))
    columns = [source.catalog_column(name) for name in names]
    found = store.engine.fetch("console/item_columns", catalog=source.catalog, columns=columns)
    return {item_id: dict(zip(names, values, strict=True)) for item_id, *values in found.values}
