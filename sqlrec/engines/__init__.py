"""The databases that sqlrec runs in."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection

from sqlrec.engines.duckdb.plans import DuckDBWithPlans
from sqlrec.errors import SqlrecError
from sqlrec.execution.engine import Engine


def open_engine(db: Any, **options: Any) -> Engine:
    """The engine for a path, a URL, an open DuckDB connection or a SparkSession."""
    if isinstance(db, DuckDBPyConnection):
        return DuckDBWithPlans(db, **options)
    if type(db).__module__.startswith("pyspark.") or (isinstance(db, str) and db.startswith("sc://")):
        with needing_extra("spark"):
            from sqlrec.engines.spark.engine import Spark

            return Spark(db, **options)
    if not isinstance(db, str | os.PathLike):
        raise SqlrecError(
            f"Cannot work in a {type(db).__name__}. Give a path, a URL, a DuckDB connection or a SparkSession."
        )
    if isinstance(db, str) and is_postgres(db):
        with needing_extra("postgres"):
            from sqlrec.engines.postgres.plans import PostgresWithPlans

            return PostgresWithPlans(db, **options)
    # As a file's name, a URL would show its password in every message. One letter before a colon is a drive.
    if re.search(r"://|^[a-zA-Z][\w+-]+:|\bpassword\s*=", os.fspath(db)):
        raise SqlrecError(
            "--db must be a DuckDB file, or a URL that starts with postgresql:// or sc://. For a file with a "
            "colon in its name, give the full path. For another warehouse, use `sqlrec compile`."
        )
    return DuckDBWithPlans(None if db == ":memory:" else Path(db).expanduser(), **options)


def is_postgres(url: str) -> bool:
    return bool(re.match(r"postgres(ql)?(\+\w+)?://", url))


@contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise SqlrecError(f"{error}. In a clone of sqlrec, run: pip install '.[{extra}]'") from None
