"""Add to `events` and `tags`, where equal rows can be different facts."""

import logging
from datetime import UTC, datetime, timedelta

from sqlrec.commands.load.job import Job
from sqlrec.dialects import Sql
from sqlrec.errors import SqlrecError
from sqlrec.execution.engine import OWNER_MARK
from sqlrec.ingest.cells import ROLES
from sqlrec.ingest.headers import NAMES, plain
from sqlrec.ingest.reading import Reading
from sqlrec.ingest.report import LoadReport
from sqlrec.ingest.table import Workspace

log = logging.getLogger("sqlrec")


class _NoRows(Exception):
    """Ends a transaction that would publish an empty table."""


def load_rows(job: Job) -> None:
    stored, staged = job.stored(job.kind), []
    known = list(job.state.event_headers) if stored else []
    if job.kind == "events":
        job.state.event_headers = list(known)
    for reading in job.readings():
        if job.kind == "events":
            _check_headers(job, reading, known)
        if not stored and job.has_one_source and _load_in_one_pass(job, reading):
            return
        staged.append(job.stage(reading))
        _flag_odd_times(job.workspace, staged[-1].rows, reading)
    if not any(each.count for each in staged):
        for each in staged:
            job.record(each.label, LoadReport(reasons=each.reasons))
    if not job.has_rows():
        return
    with job.publishing():
        table = stored or _create(job, reading)
        for each in staged:
            before = job.engine.count(table)
            job.store.append(job.kind, new_rows(job.workspace, each.rows, stored, job.kind, job.next_load_id))
            stored, loaded = table, job.engine.count(table) - before
            job.record(each.label, LoadReport(loaded, each.count - loaded, each.reasons))


def new_rows(workspace: Workspace, rows: Sql, stored: Sql | None, kind: str, load_id: int = 0) -> Sql:
    """A SELECT of the `rows` that `stored` lacks."""
    engine, nearby = workspace.engine, None
    columns = [Sql(ROLES[role][0]) for role in NAMES[kind]]
    # A price does not make another event: files that were loaded before prices were kept have none.
    identity = [column for column in columns if column != "price"]

    def checksum(rows: Sql) -> object:
        return workspace.record("ingest/checksum", rows=rows, columns=identity)

    if stored:
        span = workspace.record("ingest/time_span", rows=rows) if kind == "events" else None
        nearby = workspace.subquery("ingest/nearby", stored=stored, span=span)
        # The same file again, as when `build FILE` is repeated, needs no comparison row by row.
        if engine.count(nearby) == engine.count(rows) and checksum(nearby) == checksum(rows):
            return engine.render("store/all_rows", relation=stored, empty=True)
    load = {"load_id": load_id} if kind == "events" else {}
    return engine.render(
        "ingest/new_rows", rows=rows, nearby=nearby, columns=columns, identity=identity, **load
    )


def _load_in_one_pass(job: Job, reading: Reading) -> bool:
    """Read straight into the new table, if every row can go there."""

    def write(select: Sql) -> bool:
        with job.publishing():
            table = _create(job, reading)
            job.store.append(
                job.kind, new_rows(job.workspace, Sql(f"(\n{select}\n)"), None, job.kind, job.next_load_id)
            )
            if not (loaded := job.engine.count(table)):
                raise _NoRows
            job.record(reading.table.label, LoadReport(loaded))
            reading.conclude()
            _flag_odd_times(job.workspace, table, reading)
        return True

    try:
        return bool(reading.in_one_pass(write))
    except _NoRows:
        return False


def _create(job: Job, reading: Reading) -> Sql:
    """An empty table in the place of the stored one."""
    table = job.engine.published(job.kind)
    job.store.put_table(job.kind, job.engine.render("ingest/no_rows", cells=reading.cells))
    if job.kind == "events":
        layout = {"short_ids": reading.has_short_ids, "roles": list(reading.positions)}
        job.engine.execute(job.engine.render("ingest/empty_events", table=table, mark=OWNER_MARK, **layout))
    return table


def _check_headers(job: Job, reading: Reading, known: list[dict[str, str]]) -> None:
    def plainly(headers: dict[str, str]) -> dict[str, str]:
        return {role: plain(header) for role, header in headers.items() if role != "price"}

    headers = {cell.role: cell.header for cell in reading.cells if cell.columns}
    if known and plainly(headers) not in map(plainly, known) and not job.options.append:
        raise SqlrecError(
            f"{reading.table.label} may be another data set: its columns are {', '.join(headers.values())}, "
            f"and the stored events came from {', '.join(known[-1].values())}. "
            "Add it to them with --append, put it in their place with --replace, or keep it apart with --db."
        )
    if plainly(headers) not in map(plainly, job.state.event_headers):
        job.state.event_headers.append(headers)


def _flag_odd_times(workspace: Workspace, rows: Sql, reading: Reading) -> None:
    if "time" not in reading.positions:
        return
    # A day's grace, for local times that were written without their zone.
    tomorrow = datetime.now(UTC).replace(tzinfo=None) + timedelta(days=1)
    odd = workspace.record("ingest/odd_times", rows=rows, tomorrow=tomorrow)
    for count, when in (
        (odd["future"], f"in the future, up to {odd['latest']}"),
        (odd["blank"], f"decades before the others, from {odd['earliest']}"),
    ):
        if count:
            rows_are = "1 row is" if count == 1 else f"{count:,} rows are"
            log.warning("%s: %s dated %s. Check the times.", reading.table.label, rows_are, when)
