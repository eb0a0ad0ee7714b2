"""The Python API. It mirrors the commands, and each group of them has a module here."""

from pathlib import Path
from typing import Any

from sqlrec.api.loading import Loading


class Recommender(Loading):
    """A connection to one database. Make it with `connect`; close it, or use it in a `with` block."""


def connect(
    db: Any = None,
    *,
    schema: str | None = None,
    source: str | None = None,
    config: str | Path | None = None,
    threads: int | None = None,
    memory_limit: str | None = None,
    read_only: bool = False,
    progress: bool = True,
) -> Recommender:
    """Open a DuckDB file (by default SQLREC_DB, or sqlrec.duckdb), ":memory:", a URL or an open connection."""
    recommender = Recommender(db, schema, source, config, threads, memory_limit, read_only, progress)
    try:
        recommender.store()
    except BaseException:
        recommender.close()
        raise
    return recommender
