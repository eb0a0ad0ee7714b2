"""Queries and exports, in the Python API."""

from pathlib import Path
from typing import TYPE_CHECKING

from sqlrec.operations import reading
from sqlrec.session import Session

if TYPE_CHECKING:
    import pandas as pd


class Reading(Session):
    def query(self, sql: str) -> "pd.DataFrame":
        """Run SQL on sqlrec's tables."""
        with reading.querying(self) as engine:
            return engine.frame(reading.statement(sql))

    def export(self, name: str, to: str | Path, *, table: str | None = None) -> "pd.DataFrame":
        """Write the table `name` to a file, or to `table` at a PostgreSQL URL. Returns how many rows."""
        return reading.export(self, name, to, table).frame()
