"""Add to `items` or `users`: one row an id, with the user's own columns, typed."""

import logging

from sqlrec.commands.builds.relisting import relist
from sqlrec.commands.load.job import Job
from sqlrec.dialects import Sql
from sqlrec.ingest import cells
from sqlrec.ingest.headers import named, names_of
from sqlrec.ingest.item_columns import item_columns, title_among
from sqlrec.ingest.report import LoadReport
from sqlrec.relations import Relation

log = logging.getLogger("sqlrec")


def load_items(job: Job) -> None:
    catalogue, has_titles = job.stored(job.kind), False
    reports: list[tuple[str, LoadReport]] = []
    for reading in job.readings():
        staged, names = reading.stage(), [reading.table.names[at].strip() for at in reading.others]
        if job.kind == "items" and (title := title_among(names)) and title.lower() != "description":
            if catalogue and job.state.titles_from_events and not has_titles:
                catalogue = job.workspace.table("loads/renamed", table=catalogue, column="title", name=title)
            has_titles = True
        stored = _types(job, catalogue) if catalogue else {}
        rules = cells.text_rules(reading.table)
        columns = item_columns(job.workspace, reading, staged.rows, stored)
        new = job.workspace.table(
            "ingest/typed_items", key=_key(job), rows=staged.rows, columns=columns, rules=rules
        )
        distinct = job.engine.count(new)
        if distinct < staged.count:
            staged.reasons[f"repeated {job.kind[:-1]} (its rows are merged)"] += staged.count - distinct
        merged = _merge(job, catalogue, stored, new) if catalogue else new
        # Titles from order lines are no earlier catalogue.
        is_update = catalogue and (job.kind == "users" or job.state.items_version or reports)
        loaded = _count_changes(job, merged, catalogue, stored) if catalogue and is_update else distinct
        reports.append((reading.table.label, LoadReport(loaded, distinct - loaded, staged.reasons)))
        catalogue = merged
    if not (job.has_rows([report for _, report in reports]) and catalogue):
        return
    publish_lists = None
    if any(report.loaded for _, report in reports) and job.store.state.models:
        if job.kind == "items":
            publish_lists = relist(job.session, job.store, catalogue, job.accept)
        elif any(each.reads("users") for each in job.session.current_rules(job.store).placements.values()):
            publish_lists = relist(job.session, job.store, None, job.accept, users=catalogue)
    with job.publishing():
        for label, report in reports:
            job.record(label, report)
        if job.report.loaded:
            job.store.put_table(job.kind, job.engine.all_rows(catalogue))
        if job.kind == "items" and (has_titles or job.options.replace):
            job.store.state.titles_from_events = False
        if publish_lists:
            publish_lists()


def match_events(job: Job) -> None:
    """A catalogue that came before the first events may have been stored by the wrong one of its columns of ids."""
    if not (items := job.store.table("items")) or job.store.state.models:
        return
    names = list(job.engine.columns(items))
    positions = [0, *(at for at in named(names, names_of("items", "item")) if at)]
    if len(positions) < 2 or "other_id" in names:
        return
    rows = job.workspace.subquery("ingest/by_position", relation=items, width=len(names))
    stored = (job.store.table("events"), Sql("item_id"))
    counts = job.engine.fetch("ingest/matches", rows=rows, positions=positions, stored=stored).values[0]
    if not counts[0] and max(counts):
        column = names[positions[counts.index(max(counts))]]
        job.store.put_table("items", job.engine.render("loads/rekeyed_items", items=items, column=column))
        log.info(
            'The events name items by "%s", so that is now their item_id. The one before is other_id.', column
        )


def _key(job: Job) -> Sql:
    return Sql("item_id" if job.kind == "items" else "user_id")


def _types(job: Job, table: Relation) -> dict[str, str | None]:
    """Each column's type, or None while it has no values to go by."""
    filled = job.workspace.record("ingest/count_values", relation=table)
    return {name: kind if filled[name] else None for name, kind in job.engine.columns(table).items()}


def _merge(job: Job, catalogue: Relation, stored: dict[str, str | None], new: Relation) -> Relation:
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
    if all(kind.endswith("]") for kind in kinds):
        return "VARCHAR[]" if "VARCHAR[]" in kinds else "DOUBLE[]"
    storage = {cells.storage(kind) if not kind.startswith("DECIMAL") else "float" for kind in kinds}
    if storage == {"integer"}:
        return "BIGINT"
    if storage <= {"integer", "float", "single"}:
        return "DOUBLE"
    return "TIMESTAMP" if storage <= {"time", "zoned"} else "VARCHAR"


def _count_changes(job: Job, merged: Relation, catalogue: Relation, stored: dict[str, str | None]) -> int:
    columns = [
        {"name": name, "type": Sql(kind), "stored": name in stored}
        for name, kind in job.engine.columns(merged).items()
    ]
    return int(
        job.workspace.record("ingest/changed_items", merged=merged, stored=catalogue, columns=columns)[
            "total"
        ]
    )
