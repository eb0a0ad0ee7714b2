"""Add to `items` or `users`: one row an id, with the user's own columns, typed."""

import logging

from sqlrec.commands.builds.building import relist
from sqlrec.commands.load.job import Job
from sqlrec.dialects import Sql
from sqlrec.ingest import cells
from sqlrec.ingest.item_columns import item_columns
from sqlrec.ingest.report import LoadReport

log = logging.getLogger("sqlrec")


def load_items(job: Job) -> None:
    catalogue = job.stored(job.kind)
    for reading in job.readings():
        staged = job.stage(reading)
        stored = _types(job, catalogue) if catalogue else {}
        rules = cells.text_rules(reading.table)
        columns = item_columns(job.workspace, reading, staged.rows, stored)
        new = job.workspace.table(
            "ingest/typed_items", key=_key(job), rows=staged.rows, columns=columns, rules=rules
        )
        distinct = job.engine.count(new)
        if distinct < staged.count:
            staged.reasons[f"repeated {job.kind[:-1]} (its last row stands)"] += staged.count - distinct
        merged = _merge(job, catalogue, stored, new) if catalogue else new
        loaded = _count_changes(job, merged, catalogue, stored) if catalogue else distinct
        job.record(staged.label, LoadReport(loaded, distinct - loaded, staged.reasons))
        catalogue = merged
    if not (job.has_rows() and catalogue):
        return
    publish_lists = None
    if job.kind == "items" and job.report.loaded and job.store.state.models:
        publish_lists = relist(job.session, job.store, catalogue)
    with job.publishing():
        if job.report.loaded:
            job.store.put_table(job.kind, job.engine.all_rows(catalogue))
        if publish_lists:
            publish_lists()


def _key(job: Job) -> Sql:
    return Sql("item_id" if job.kind == "items" else "user_id")


def _types(job: Job, table: Sql) -> dict[str, str | None]:
    """Each column's type, or None while it has no values to go by."""
    filled = job.workspace.record("ingest/count_values", relation=table)
    return {name: kind if filled[name] else None for name, kind in job.engine.columns(table).items()}


def _merge(job: Job, catalogue: Sql, stored: dict[str, str | None], new: Sql) -> Sql:
    added = _types(job, new)
    declared = job.engine.columns(catalogue) | job.engine.columns(new)
    columns = []
    for name in [name for name in stored | added if name != _key(job)]:
        kinds = {kind for kind in (stored.get(name), added.get(name)) if kind}
        kind = kinds.pop() if len(kinds) == 1 else _common_type(kinds) if kinds else declared[name]
        if kind == "VARCHAR" and stored.get(name) not in (None, kind):
            log.warning('The column "%s" now holds text, since not all its values are of one type.', name)
        columns.append({"name": name, "type": Sql(kind), "stored": name in stored, "new": name in added})
    return job.workspace.table(
        "ingest/merged_items", key=_key(job), stored=catalogue, new=new, columns=columns
    )


def _common_type(kinds: set[str]) -> str:
    storage = {cells.storage(kind) if not kind.startswith("DECIMAL") else "float" for kind in kinds}
    if storage == {"integer"}:
        return "BIGINT"
    if storage <= {"integer", "float", "single"}:
        return "DOUBLE"
    return "TIMESTAMP" if storage <= {"time", "zoned"} else "VARCHAR"


def _count_changes(job: Job, merged: Sql, catalogue: Sql, stored: dict[str, str | None]) -> int:
    columns = [
        {"name": name, "type": Sql(kind), "stored": name in stored}
        for name, kind in job.engine.columns(merged).items()
    ]
    return int(
        job.workspace.record("ingest/changed_items", merged=merged, stored=catalogue, columns=columns)[
            "total"
        ]
    )
