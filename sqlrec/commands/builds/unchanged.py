"""Where nothing that a model is built from has changed, its new run is a copy of its last."""

import hashlib
import json
import logging
import zlib
from collections.abc import Mapping
from dataclasses import asdict, replace
from importlib import import_module
from pathlib import Path
from typing import Any

from sqlrec.commands.live.stamps import checksum
from sqlrec.config import Rules
from sqlrec.execution.derived import derivation_of
from sqlrec.execution.steps import Steps
from sqlrec.pipeline.source import Source
from sqlrec.relations import Relation
from sqlrec.storage.models import data_version
from sqlrec.storage.record import ModelRecord
from sqlrec.storage.store import Store

log = logging.getLogger("sqlrec")

# With fewer, fitting again takes hardly longer.
LEAST_EVENTS = 50_000
LIBRARIES = ("duckdb", "numpy", "scipy")


def fingerprint(
    store: Store,
    source: Source,
    rules: Rules,
    record: ModelRecord,
    made: Mapping[str, Relation],
    sql_only: bool,
) -> str | None:
    """Of the tables that a build `made`, and of all that they rest on. None where some of that can change unseen."""
    engine = store.engine
    # The user's own SQL may read the clock, or another table.
    if rules.where or rules.boost or rules.placements or not record.checksum:
        return None
    # A run with views is never copied.
    if any(map(derivation_of, made.values())):
        return None
    if not record.model().reads_only_source or engine.count(source.events) < LEAST_EVENTS:
        return None
    # An event in the future becomes the latest when its day comes.
    if engine.fetch("duckdb/future_events", events=source.events).value:
        return None
    tables = [
        each and [engine.columns(each), engine.fetch("duckdb/checksum", relation=each).values]
        for each in (source.catalog, source.tags, source.users, source.vectors, *map(made.get, sorted(made)))
    ]
    settings = [record.overrides, record.events, record.configured, record.n, record.repeats, record.notes]
    everything = [record.checksum, tables, settings, asdict(rules), sql_only, _installed()]
    return hashlib.sha256(json.dumps(everything, sort_keys=True, default=str).encode()).hexdigest()


def _installed() -> list[str | int]:
    """sqlrec's own files, and the libraries that do its sums. Some installers give every file the same date."""
    # It is slow to import.
    from importlib.metadata import version

    files = sorted(
        zlib.crc32(path.read_bytes())
        for package, pattern in (("sqlrec", "*.py"), ("sqlrec.sql", "*.sql"))
        for root in import_module(package).__path__
        for path in Path(root).rglob(pattern)
    )
    return [*files, *map(version, LIBRARIES)]


def copied(
    steps: Steps, store: Store, source: Source, rules: Rules, record: ModelRecord, sql_only: bool
) -> tuple[dict[str, Relation], dict[str, Any]] | None:
    """The last run's tables in the scratch space, by role, and its row of `runs`, if a build would make the same."""
    if not record.fingerprint or record.events_version != data_version(store):
        return None
    if not all(map(store.table, ["runs", *record.tables.values()])):
        return None
    now = replace(record, checksum=checksum(store))
    if fingerprint(store, source, rules, now, store.tables_of(record), sql_only) != record.fingerprint:
        return None
    if not (last := steps.rows("status/run", runs=store.table("runs"), run_ids=[record.run_id]).records()):
        return None
    log.info(
        "%s reuses its stored choice and its lists, since its data and settings are the same.", record.name
    )
    copies = {
        name: steps.table("copy", "store/all_rows", relation=store.table(name))
        for name in set(record.tables.values())
    }
    return {role: copies[name] for role, name in record.tables.items()}, last[0]
