"""The Python API. It mirrors the commands, and each group of them has a module here."""

from pathlib import Path
from typing import Any

from sqlrec.api.building import Building
from sqlrec.api.compiling import Compiling
from sqlrec.api.evaluating import Evaluating
from sqlrec.api.loading import Loading
from sqlrec.api.maintaining import Maintaining
from sqlrec.api.mining import Mining
from sqlrec.api.operating import Operating
from sqlrec.api.predicting import Predicting
from sqlrec.api.reading import Reading
from sqlrec.api.serving import Serving
from sqlrec.api.tuning import Tuning


class Recommender(
    Building,
    Compiling,
    Evaluating,
    Loading,
    Maintaining,
    Mining,
    Operating,
    Predicting,
    Reading,
    Serving,
    Tuning,
):
    """A connection to one database. Make it with `connect`; close it, or use it in a `with` block."""


def connect(
    db: Any = None,
    *,
    schema: str | None = None,
    source: str | None = None,
    items_source: str | None = None,
    follows_source: str | None = None,
    config: str | Path | None = None,
    threads: int | None = None,
    memory_limit: str | None = None,
    read_only: bool = False,
    progress: bool = True,
) -> Recommender:
    """Open a DuckDB file (by default SQLREC_DB, or sqlrec.duckdb), ":memory:", a URL or an open connection."""
    recommender = Recommender(
        db, schema, source, config, threads, memory_limit, read_only, progress, items_source, follows_source
    )
    try:
        recommender.store(copy_will_do=True)
    except BaseException:
        recommender.close()
        raise
    return recommender
