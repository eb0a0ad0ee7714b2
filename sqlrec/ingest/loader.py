"""Read sources and publish them."""

from typing import Any

from sqlrec.dialects import Sql
from sqlrec.ingest.headers import match_columns
from sqlrec.ingest.options import ReadOptions
from sqlrec.ingest.report import LoadReport
from sqlrec.session import Session

COLUMNS = {
    "events": "user:user_id:varchar item:item_id:varchar time:timestamp:timestamp event:event:varchar "
    "rating:rating:double quantity:quantity:double basket:basket_id:varchar",
    "items": "item:item_id:varchar",
    "follows": "user:user_id:varchar followed:followed_id:varchar weight:weight:double",
    "tags": "item:item_id:varchar tag:tag:varchar",
}


def _stage(engine: Any, sources: list[Any], options: ReadOptions, kind: str) -> Sql:
    selects = []
    for number, source in enumerate(sources):
        if hasattr(source, "columns"):
            with engine.registered(source) as frame:
                raw = engine.create_scratch(f"raw_{number}", engine.all_rows(frame))
        else:
            path = str(source)
            select = engine.render("ingest/first", path=path, parquet=path.endswith(".parquet"), kind=kind)
            raw = engine.create_scratch(f"raw_{number}", select)
        names = list(engine.columns(raw))
        found = match_columns(names, options, kind)
        columns = [(r, Sql(n), Sql(t)) for r, n, t in (each.split(":") for each in COLUMNS[kind].split())]
        selects.append(
            engine.render("ingest/first", raw=raw, found=found, columns=columns, kind=kind, width=len(names))
        )
    return Sql(engine.create_scratch(f"staged_{kind}", "\nunion all by name\n".join(selects)))


def stage_events(engine: Any, sources: list[Any], options: ReadOptions, state: Any = None) -> Sql:
    return _stage(engine, sources, options, "events")


def load(session: Session, sources: list[Any], options: ReadOptions, kind: str = "events") -> LoadReport:
    store, engine = session.store(), session.engine
    with engine.scratch_space():
        staged = _stage(engine, sources, options, kind)
        with store.publishing():
            put = store.put_table if options.replace or kind == "items" else store.append
            put(kind, engine.all_rows(staged))
            store.state[f"{kind}_version"] = store.state.get(f"{kind}_version", 0) + 1
        return LoadReport(engine.count(staged))
