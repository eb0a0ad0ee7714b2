"""Add to `events` and `tags`, where equal rows can be different facts."""

import logging
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlrec.commands.live import exported
from sqlrec.commands.load import titles
from sqlrec.commands.load.items import match_events
from sqlrec.commands.load.job import Job
from sqlrec.commands.load.unload import IDENTITY, SHARED, event_loads, share, take_back
from sqlrec.dialects import Sql
from sqlrec.errors import SqlrecError
from sqlrec.execution.engine import OWNER_MARK
from sqlrec.ingest.headers import plain
from sqlrec.ingest.reading import Reading, Staged
from sqlrec.ingest.report import LoadReport
from sqlrec.ingest.table import Workspace
from sqlrec.relations import Relation, Statement, Subquery

log = logging.getLogger("sqlrec")

_IDENTITY = {"events": IDENTITY, "tags": [Sql("item_id"), Sql("tag")]}


def load_rows(job: Job) -> None:
    stored, staged = job.stored(job.kind), []
    known = list(job.state.event_headers) if stored else []
    if job.kind == "events":
        job.state.event_headers = list(known)
    for reading in job.readings():
        if job.kind == "events":
            _check_headers(job, reading, known)
            if not stored and len(job.sources) == 1 and _load_in_one_pass(job, reading):
                return
        staged.append((reading, reading.stage()))
    if not job.has_rows([LoadReport(each.count, reasons=each.reasons) for _, each in staged]):
        return
    with job.publishing():
        if not stored:
            _create(job, reading)
        for reading, each in staged:
            (_add_events if job.kind == "events" else _add_tags)(job, reading, each)
        if job.kind == "events":
            _finish(job, is_first=not stored)


def new_rows(
    workspace: Workspace, rows: Relation, nearby: Relation | None, load_id: int | None, kind: str = "events"
) -> Statement:
    """A SELECT of the `rows` that `nearby` lacks."""
    engine, identity = workspace.engine, _IDENTITY[kind]
    # The same file again, as when `build FILE` is repeated, needs no comparison row by row.
    if nearby and engine.count(nearby) == engine.count(rows):
        first, second = (
            workspace.record("ingest/checksum", rows=each, columns=identity) for each in (rows, nearby)
        )
        if first == second:
            return engine.render("store/all_rows", relation=nearby, empty=True)
    more = {"columns": [*identity, Sql("price")], "load_id": load_id or 0} if kind == "events" else {}
    return engine.render(
        "ingest/new_rows", rows=rows, nearby=nearby, identity=identity, **{"columns": identity} | more
    )


def _append(job: Job, select: Statement) -> int:
    table = job.engine.published(job.kind)
    before = job.engine.count(table)
    job.store.append(job.kind, select)
    return job.engine.count(table) - before


def _add_tags(job: Job, reading: Reading, staged: Staged) -> None:
    loaded = _append(job, new_rows(job.workspace, staged.rows, job.store.table("tags"), None, "tags"))
    job.record(reading.table.label, LoadReport(loaded, staged.count - loaded, staged.reasons))


def _add_events(job: Job, reading: Reading, staged: Staged) -> None:
    workspace, events = job.workspace, job.engine.published("events")
    span, mark = _span(workspace, staged.rows, reading), reading.fingerprint
    in_span = workspace.subquery("ingest/nearby", stored=events, span=span)

    def nearby() -> Relation | None:
        if not job.engine.count(in_span):
            return None
        if reading.positions.keys() & {"time", "basket"}:
            return exported.without_untimed(job.store, in_span)
        earlier = exported.without_untimed(job.store, events)
        params = {"rows": staged.rows, "events": earlier, "identity": IDENTITY}
        read = staged.count + staged.reasons["forgotten user"]
        found = job.engine.fetch("loads/repeated", loads=job.store.table("loads"), read=read, **params).values
        return workspace.subquery("ingest/nearby", stored=events, loads=[row[0] for row in found])

    def new(among: Relation | None) -> Statement:
        return new_rows(workspace, staged.rows, among, job.store.state.last_load + 1)

    for earlier in event_loads(job.store):
        if mark and earlier["fingerprint"] == mark and earlier["loaded"]:
            skips_more = staged.reasons.total() - staged.reasons["forgotten user"] > earlier["skipped"]
            if skips_more or job.engine.count(Subquery(new(nearby()))):
                log.info(
                    "This is the file of load %d, read another way. It takes that load's place.",
                    earlier["load_id"],
                )
                take_back(job.store, earlier)
    if "0" in reading.cells[0].nulls and job.engine.fetch("loads/guests", events=events).values[0][0]:
        log.info("The stored events of the user 0 are now guests' too.")
        job.store.state.events_version += 1
    _reread_older(job, reading, staged)
    before, among = job.engine.count(in_span), nearby()
    loaded = _append(job, new(among))
    holds_span = staged.count - loaded == before and not (span["some_untimed"] and span["earliest"])
    if among and loaded < staged.count and not holds_span:
        share(job.store, staged.rows, among)
    _record(job, reading, LoadReport(loaded, staged.count - loaded, staged.reasons), span, holds_span)
    if loaded and "title" in reading.positions:
        titles.count(job.store, staged.rows, 1)


def _reread_older(job: Job, reading: Reading, staged: Staged) -> None:
    """Only the load that an older format's events became has no date."""
    for load in event_loads(job.store):
        if load["loaded_at"] is None:
            no_ids = {cell.name: cell.nulls for cell in reading.cells if cell.role in ("user", "basket")}
            params = {"events": job.store.table("events"), "rows": staged.rows, "no_ids": no_ids}
            job.engine.fetch("loads/reread", load_id=load["load_id"], **params)


def _load_in_one_pass(job: Job, reading: Reading) -> bool:
    """Read straight into the new table, if every row can go there."""

    def write(rows: Relation) -> None:
        with job.publishing():
            table = _create(job, reading)
            loaded = _append(job, new_rows(job.workspace, rows, None, job.store.state.last_load + 1))
            reading.accept(table)
            span = _span(job.workspace, table, reading)
            _record(job, reading, LoadReport(loaded), span)
            if "title" in reading.positions:
                titles.count(job.store, *reading.titles())
            _finish(job, is_first=True)

    return reading.in_one_pass(write)


def _record(
    job: Job, reading: Reading, report: LoadReport, span: dict[str, Any], holds_span: bool = True
) -> None:
    times = {"first_time": span["earliest"], "last_time": span["latest"], "holds_span": holds_span}
    job.record(reading.table.label, report, fingerprint=reading.fingerprint, **times)


def _finish(job: Job, is_first: bool) -> None:
    if is_first:
        match_events(job)
        if kept := exported.bring_back(job.store):
            log.info(f"Kept {kept:,} event(s) that were posted to `sqlrec serve`. `unload` removes those.")
    elif job.report.loaded and (twice := exported.set_aside(job.store)):
        log.info(f"{twice:,} event(s) had also been posted to `sqlrec serve`. Each counts once.")
    if job.report.loaded:
        titles.refresh(job.store)


def _create(job: Job, reading: Reading) -> Relation:
    """An empty table in the place of the stored one."""
    table = job.engine.published(job.kind)
    if job.kind == "events":
        exported.set_all_aside(job.store)
    job.store.put_table(job.kind, job.engine.render("ingest/empty_tags"))
    if job.kind == "events":
        layout = {"short_ids": reading.has_short_ids, "roles": list(reading.positions)}
        job.engine.execute(job.engine.render("ingest/empty_events", table=table, mark=OWNER_MARK, **layout))
        titles.discard(job.store)
        job.store.drop(SHARED)
    return table


def _check_headers(job: Job, reading: Reading, known: list[dict[str, str]]) -> None:
    def plainly(headers: dict[str, str]) -> dict[str, str]:
        return {role: plain(header) for role, header in headers.items() if role not in ("price", "title")}

    headers = {cell.role: cell.header for cell in reading.cells if cell.columns}
    if known and plainly(headers) not in map(plainly, known) and not job.options.append:
        raise SqlrecError(
            f"{reading.table.label} may be another data set: its columns are {', '.join(headers.values())}, "
            f"and the stored events came from {', '.join(known[-1].values())}. "
            "Add it to them with --append, put it in their place with --replace, or keep it apart with --db."
        )
    if plainly(headers) not in map(plainly, job.state.event_headers):
        job.state.event_headers.append(headers)


def _span(workspace: Workspace, rows: Relation, reading: Reading) -> dict[str, Any]:
    """The first and last time of the rows. Odd ones get a warning."""
    # A day's grace, for local times that were written without their zone.
    tomorrow = datetime.now(UTC).replace(tzinfo=None) + timedelta(days=1)
    span = workspace.record("ingest/time_span", rows=rows, tomorrow=tomorrow)
    for count, when in (
        (span["future"], f"in the future, up to {span['latest']}"),
        (span["blank"], f"decades before the others, from {span['earliest']}"),
    ):
        if count:
            rows_are = "1 row is" if count == 1 else f"{count:,} rows are"
            log.warning("%s: %s dated %s. Check the times.", reading.table.label, rows_are, when)
    return span
