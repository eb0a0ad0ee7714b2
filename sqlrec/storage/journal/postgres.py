"""The journal in PostgreSQL: four tables in sqlrec's schema, which every server writes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from psycopg import RawCursor

from sqlrec.engines.postgres.engine import Postgres
from sqlrec.execution.engine import Engine
from sqlrec.relations import Relation
from sqlrec.storage.journal.base import COLUMNS, Journal, Kind, table_name


class PostgresJournal(Journal):
    sign = "$"

    def __init__(self, engine: Engine) -> None:
        """It uses the engine's connection, and leaves it open."""
        assert isinstance(engine, Postgres)
        super().__init__(
            engine.dialect, {kind: engine.published(table_name(kind)) for kind in ("head", *COLUMNS)}
        )
        self._engine = engine

    def _cursor(self, statement: str, values: Sequence[Any]) -> RawCursor[Any]:
        with self._engine.connection.pinned():
            return RawCursor(self._engine.connection.driver).execute(statement.encode(), values)

    def _execute(self, statement: str, values: Sequence[Any] = ()) -> list[Any]:
        return self._cursor(statement, values).fetchall()

    def _insert(self, statement: str, values: Sequence[Any]) -> int:
        return self._cursor(statement, values).rowcount

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._engine.connection.transaction(writing=True):
            self._engine.execute("set local synchronous_commit = on; set transaction read write")
            yield

    def _run_script(self, script: str) -> None:
        with self._lock, self._transaction():
            # Two servers that start together would otherwise both make the tables.
            self._engine.execute(f"select pg_advisory_xact_lock(hashtext('sqlrec journal'));\n{script}")

    def readable_by(self, engine: Engine, kind: Kind, after: int) -> Relation:
        return self.tables[kind]

    def close(self) -> None:
        pass
