"""All of `sqlrec build`: load, build, publish."""

import logging
import os
from pathlib import Path
from typing import Any

from sqlrec.commands import service_items
from sqlrec.commands.builds import memory, snapshot
from sqlrec.commands.builds.building import build
from sqlrec.commands.builds.planning import Request, plan
from sqlrec.commands.load import loader
from sqlrec.commands.session import Session
from sqlrec.engines.duckdb.plans import EVENTS_THAT_NEED_NUMBA, start_numba
from sqlrec.execution.timing import timed
from sqlrec.ingest.options import ReadOptions
from sqlrec.rows import Rows

log = logging.getLogger("sqlrec")

BYTES_THAT_NEED_NUMBA = 10 * EVENTS_THAT_NEED_NUMBA


def load_and_build(
    session: Session,
    sources: list[Any],
    options: ReadOptions,
    request: Request,
    publish: str | Path | None = None,
) -> Rows:
    with timed("open the database"):
        store = session.store()
    if publish is not None:
        snapshot.check_target(session, publish)
    if sources:
        files = [Path(path) for path in sources if isinstance(path, str | Path) and os.path.isfile(path)]
        models = [record.model() for record in plan(session, store, request)]
        memory.check(store.engine, models, store.events(), files)
        needs_numba = not request.sql_only and sum(map(os.path.getsize, files)) > BYTES_THAT_NEED_NUMBA
        with timed("load"):
            report = loader.load(
                session, sources, options, before_reading=start_numba if needs_numba else None
            )
        log.info("%s", report)
    with timed("free the scratch space"):
        runs = build(session, request)
    with timed("look for service items"):
        service_items.warn(session)
    if publish is not None:
        with timed("publish the copy"):
            snapshot.publish(session, publish)
    return runs
