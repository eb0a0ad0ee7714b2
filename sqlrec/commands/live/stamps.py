"""Values that change whenever the database does."""

import os
from collections.abc import Hashable
from pathlib import Path

from sqlrec.execution.engine import STATE_TABLE, Engine
from sqlrec.storage.store import Store


def file_stamp(path: Path) -> Hashable:
    """Of a file, and of DuckDB's log beside it."""
    return _stat(str(path)), _stat(f"{path}.wal")


def _stat(path: str) -> Hashable:
    try:
        found = os.stat(path)
    except FileNotFoundError:
        return None
    return found.st_ino, found.st_size, found.st_mtime_ns


def state_stamp(engine: Engine) -> Hashable:
    """Of all that sqlrec has published in PostgreSQL."""
    return engine.fetch("postgres/fingerprint", relation=engine.published(STATE_TABLE)).values[0]


def server_stamp(store: Store) -> Hashable:
    """Of that, and of the user's own tables there. Events are left out, since each question reads them anew."""
    engine = store.engine
    tables = [engine.source(found.table) for kind, found in store.state.source.items() if kind != "events"]
    return state_stamp(engine), *(
        engine.fetch("postgres/fingerprint", relation=table).values[0] for table in tables
    )
