"""The journal of a DuckDB file: a SQLite file beside it, which several processes can write."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import apsw

from sqlrec.dialects import SQLITE
from sqlrec.engines.duckdb.engine import DuckDB
from sqlrec.errors import EngineError
from sqlrec.execution.engine import Engine
from sqlrec.files import drafting, keep_as_private
from sqlrec.relations import Relation, Table
from sqlrec.storage.journal.base import COLUMNS, Journal, Kind, table_name
from sqlrec.templates import render

ROWS_PER_UPLOAD = 200_000
SECONDS_TO_WAIT = 30
SETTINGS = """pragma synchronous = full; pragma secure_delete = on;
pragma temp_store = memory; pragma cache_size = -16000; pragma wal_autocheckpoint = 4000"""


class FileJournal(Journal):
    sign = "?"

    def __init__(self, path: Path) -> None:
        super().__init__(SQLITE, {kind: Table(table_name(kind)) for kind in ("head", *COLUMNS)})
        self.path = path
        try:
            self._connection = apsw.Connection(str(path))
            self._connection.set_busy_timeout(1000 * SECONDS_TO_WAIT)
        except apsw.Error as error:
            raise self._refusal(error) from error
        self._execute(SETTINGS)

    def _refusal(self, error: apsw.Error) -> EngineError:
        return EngineError(f"Cannot use {self.path}, where `sqlrec serve` keeps new events: {error}.")

    def _execute(self, statement: str, values: Sequence[Any] = ()) -> list[Any]:
        try:
            return self._connection.execute(statement, values).fetchall()
        except apsw.Error as error:
            raise self._refusal(error) from error

    def _insert(self, statement: str, values: Sequence[Any]) -> int:
        self._execute(statement, values)
        return self._connection.changes()

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        self._execute("begin immediate")
        try:
            yield
            self._execute("commit")
        finally:
            if self._connection.in_transaction:
                self._execute("rollback")

    def _run_script(self, script: str) -> None:
        with self._lock, self._transaction():
            self._execute(script)

    def create(self, keep_days: float) -> None:
        self._execute("pragma journal_mode = wal")
        super().create(keep_days)

    def erase(self, user_ids: Sequence[str]) -> None:
        super().erase(user_ids)
        # Moving rows between pages can leave old copies in a page's free space, and the log has old pages.
        self._execute("vacuum")
        if self._execute("pragma wal_checkpoint(truncate)")[0][0]:
            raise EngineError(f"Another process keeps {self.path} busy.")

    def readable_by(self, engine: Engine, kind: Kind, after: int) -> Relation:
        assert isinstance(engine, DuckDB)
        mirror = Table(engine.dialect.identifier("temp", "main", table_name(kind)))
        after = max(after, engine.fetch("journal/mirror", table=mirror, columns=COLUMNS[kind]).value)
        while True:
            select = render(
                SQLITE, "journal/after", table=self.tables[kind], position=after, limit=ROWS_PER_UPLOAD
            )
            with self._lock:
                rows = self._execute(select)
            if not rows:
                return mirror
            import pandas as pd

            # As objects, whole numbers and missing values keep their kinds.
            with engine.registered(
                pd.DataFrame(rows, columns=["position", *COLUMNS[kind]], dtype=object)
            ) as frame:
                engine.execute(f"insert into {mirror} {engine.all_rows(frame)}")
            after = rows[-1][0]

    def close(self) -> None:
        with self._lock:
            self._connection.close()


def create_file(path: Path, database: Path, keep_days: float) -> None:
    """It appears whole, since other commands read any journal that is there."""
    with drafting(path) as draft, suppress(FileExistsError):
        with closing(FileJournal(draft)) as journal:
            journal.create(keep_days)
        keep_as_private(draft, database)
        path.hardlink_to(draft)
