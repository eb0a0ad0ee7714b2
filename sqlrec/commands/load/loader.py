"""The two ways in: store sources, or only parse them."""

import copy
from collections.abc import Callable
from typing import Any

from sqlrec.commands.live import posted
from sqlrec.commands.load.events import load_rows, new_rows
from sqlrec.commands.load.follows import load_follows
from sqlrec.commands.load.items import load_items
from sqlrec.commands.load.job import Job
from sqlrec.commands.session import Session
from sqlrec.engines.duckdb.engine import DuckDB
from sqlrec.errors import SqlrecError, unknown
from sqlrec.execution.engine import Engine
from sqlrec.ingest.id_rules import IdRules
from sqlrec.ingest.options import ReadOptions
from sqlrec.ingest.reading import log, readings
from sqlrec.ingest.report import LoadReport
from sqlrec.ingest.sources import resolve
from sqlrec.ingest.table import Workspace
from sqlrec.relations import Relation
from sqlrec.storage.state import State

_LOADERS = {
    "events": load_rows,
    "items": load_items,
    "users": load_items,
    "follows": load_follows,
    "tags": load_rows,
}


def load(
    session: Session,
    sources: list[Any],
    options: ReadOptions,
    kind: str = "events",
    before_reading: Callable[[], None] | None = None,
    accept: bool = False,
) -> LoadReport:
    """Add paths, frames or a PostgreSQL table to the table `kind`: all of them, or after an error none.

    `before_reading` is called when DuckDB is about to do the work, and Python is free for something else.
    """
    if kind not in _LOADERS:
        raise unknown("kind of table to load", kind, _LOADERS)
    if options.append and options.replace:
        raise SqlrecError("Give --append or --replace, not both.")
    with Workspace(_local(session.engine)) as workspace, session.engine.scratch_space():
        # Posted stock is older than this file, and --replace must not take posted events with it.
        if kind != "events":
            posted.absorb(session)
        job = Job(session, workspace, sources, options, kind)
        job.before_reading, job.accept = before_reading, accept
        last_load = job.store.state.last_load
        _LOADERS[kind](job)
        posted.absorb(session, last_load)
        return job.report


def stage_events(
    engine: Engine, sources: list[Any], options: ReadOptions, state: State | None = None
) -> Relation:
    """The sources as a scratch table with the columns of `events`. Call it in `engine.scratch_space()`."""
    with Workspace(_local(engine)) as workspace:
        rules = IdRules(workspace, copy.deepcopy(state or State()))
        rules.state.composed_ids |= not (rules.state.events_version or rules.state.source)
        events: Relation | None = None

        def write(rows: Relation) -> None:
            nonlocal events
            table = workspace.materialize(new_rows(workspace, rows, None, None))
            reading.accept(table)
            events = table

        found = resolve(workspace, sources, options)
        for reading in readings(workspace, found, options, "events", rules):
            if len(found) == 1 and reading.in_one_pass(write):
                break
            staged = reading.stage()
            if staged.reasons:
                log.warning(
                    "%s: skipped %s.", reading.table.label, LoadReport(reasons=staged.reasons).explanation()
                )
            select = new_rows(workspace, staged.rows, events, None)
            if events:
                workspace.engine.append_scratch(events, select)
            else:
                events = workspace.materialize(select)
        assert events
        return events


def _local(engine: Engine) -> DuckDB:
    if not isinstance(engine, DuckDB):
        raise SqlrecError(
            f"Files load only into DuckDB, not into {engine.label}. Put the events in a table there, "
            "and name it with --source."
        )
    return engine
