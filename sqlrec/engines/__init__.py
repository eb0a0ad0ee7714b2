"""The databases that sqlrec runs in."""

import os
from pathlib import Path
from typing import Any

from sqlrec.engines.base import Engine
from sqlrec.engines.duckdb import DuckDB
from sqlrec.errors import SqlrecError


def open_engine(db: Any, **options: Any) -> Engine:
    """The engine for a path, a URL or an open connection."""
    if not isinstance(db, str | os.PathLike):
        return DuckDB(db, **options)
    if "://" in str(db):
        raise SqlrecError("--db must be the path of a DuckDB file.")
    return DuckDB(None if db == ":memory:" else Path(db).expanduser(), **options)
