"""Add to `events` and `tags`, where equal rows can be different facts."""

import logging
from datetime import UTC, datetime, timedelta

from sqlrec.commands.load.job import Job
from sqlrec.dialects import Sql
from sqlrec.errors import SqlrecError
from sqlrec.execution.engine import OWNER_MARK
from sqlrec.ingest.cells import ROLES
from sqlrec.ingest.headers import NAMES, plain
from sqlrec.ingest.reading import Reading, Staged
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
    if not job.has_rows():
        return
    with job.publishing():
        table = stored or _create(job, reading)
        before = job.engine.count(table)
        for each in staged:
            job.store.append(job.kind, new_rows(job.workspace, each, stored, job.kind))
            stored = table
        job.report.loaded = job.engine.count(table) - before
        job.report.already_there = sum(each.count for each in staged) - job.report.loaded


def new_rows(workspace: Workspace, staged: Staged, stored: Sql | None, kind: str) -> Sql:
    """A SELECT of the staged rows that `stored` lacks."""
    engine, nearby = workspace.engine, None
    columns = [Sql(ROLES[role][0]) for role in NAMES[kind]]

    def checksum(rows: Sql) -> object:
        return workspace.record("ingest/checksum", rows=rows, columns=columns)

    if stored:
        span = workspace.record("ingest/time_span", rows=staged.rows) if kind == "events" else None
        nearby = workspace.subquery("ingest/nearby", stored=stored, span=span)
        # The same file again, as when `build FILE` is repeated, needs no comparison row by row.
        if engine.count(nearby) == staged.count and checksum(nearby) == checksum(staged.rows):
            return engine.render("store/all_rows", relation=stored, empty=True)
    return engine.render("ingest/new_rows", rows=staged.rows, nearby=nearby, columns=columns)


def _load_in_one_pass(job: Job, reading: Reading) -> bool:
    """Read straight into the new table, if every row can go there."""

    def write(select: Sql) -> bool:
        with job.publishing():
            table = _create(job, reading)
            job.store.append(job.kind, select)
            job.report.loaded = job.engine.count(table)
            if not job.report.loaded:
                raise _NoRows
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
        return {role: plain(header) for role, header in headers.items()}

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
