"""One connection to PostgreSQL, directly or through a pooler.

Between transactions, a pooler hands the server's process to other clients. So through one, every statement
runs inside a transaction, and no setting, lock or temporary table of sqlrec's outlives that.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import Any

import psycopg
from psycopg import errors, pq

from sqlrec.dialects import DIALECTS, Sql
from sqlrec.engines.postgres.login import log_in
from sqlrec.errors import EngineError, SqlrecError
from sqlrec.relations import Relation
from sqlrec.rows import Rows
from sqlrec.templates import render

POSTGRES = DIALECTS["postgres"]


@contextmanager
def translated_errors() -> Iterator[None]:
    try:
        yield
    except psycopg.Error as error:
        parts = [error.diag.message_primary or str(error).strip(), error.diag.message_detail]
        if isinstance(error, errors.QueryCanceled):
            parts.append(
                "One step of a build can take minutes. If a statement_timeout ended it, lift that for the "
                "building role: alter role NAME set statement_timeout = 0"
            )
        raise EngineError(". ".join(part.rstrip(".") for part in parts if part) + ".") from error


def _loops_to_match_keys(plan: dict[str, Any]) -> bool:
    is_such_a_loop = plan["Node Type"] == "Nested Loop" and " = " in plan.get("Join Filter", "")
    return is_such_a_loop or any(map(_loops_to_match_keys, plan.get("Plans", [])))


class Connection:
    def __init__(self, url: str, read_only: bool, threads: int | None, memory_limit: str | None) -> None:
        self.driver, self.label = log_in(url)
        self.read_only = read_only
        try:
            with translated_errors():
                ((self.process,),) = self.driver.execute("select pg_backend_pid()")
            # A pooler greets its client with a number of its own.
            self.is_pooled: bool = self.process != self.driver.info.backend_pid
            limits = {"threads": threads, "memory_limit": memory_limit}
            self._settings = render(POSTGRES, "postgres/settings", local=self.is_pooled, **limits)
            self._try_settings()
        except BaseException:
            self.close()
            raise

    def _try_settings(self) -> None:
        try:
            self.execute(self._settings)
        except EngineError as error:
            raise SqlrecError(f"Cannot use that --memory-limit or --threads. {error}") from None
        if not self.is_pooled:
            self._allow_writing(not self.read_only)
            # Ends a killed build's statement. Servers before version 14, and on some systems, do not have it.
            with suppress(EngineError):
                self.execute("set client_connection_check_interval = '1s'")

    def _allow_writing(self, allowed: bool) -> None:
        self.execute(f"set default_transaction_read_only = {not allowed}")

    @property
    def is_idle(self) -> bool:
        return self.driver.info.transaction_status == pq.TransactionStatus.IDLE

    @contextmanager
    def transaction(self, writing: bool = False) -> Iterator[None]:
        """Inside another, a savepoint. `writing` allows temporary tables even on a read-only connection."""
        is_first = self.is_pooled and self.is_idle
        with translated_errors(), self.driver.transaction():
            if is_first:
                mode = "read only" if self.read_only and not writing else "read write"
                self.execute(f"set transaction isolation level read committed, {mode};\n{self._settings}")
            yield

    def pinned(self) -> AbstractContextManager[None]:
        """Keep one server process, with sqlrec's settings, for the block."""
        return self.transaction() if self.is_pooled and self.is_idle else translated_errors()

    @contextmanager
    def temporary_tables(self) -> Iterator[None]:
        """Allow them in the block, and drop them at its end."""
        if self.is_pooled:
            # What a failure would leave is rolled back.
            with self.transaction(writing=True):
                yield
                self.execute("discard temp")
            return
        # To PostgreSQL, even making a temporary table is a write.
        self._allow_writing(True)
        try:
            yield
        finally:
            # A connection that is lost has already told the caller why.
            with suppress(EngineError):
                self.execute("discard temp")
                self._allow_writing(not self.read_only)

    def create(self, relation: Relation, select: str, shared: bool = False, packed: bool = False) -> None:
        """Run a step into a table. Other connections can read a `shared` one. A `packed` one has rows of arrays."""
        params = {"relation": relation, "select": Sql(select), "shared": shared, "packed": packed}
        with self.hashing(select):
            self.execute(render(POSTGRES, "postgres/create_step", **params))

    @contextmanager
    def hashing(self, select: str) -> Iterator[None]:
        """For a block that runs a step. Steps join whole tables on keys, where a hash join is nearly always best.

        Left to choose, PostgreSQL sorts both sides. Or it expects one row from a `not exists`, and scans the other
        side once for each row that really comes. Forbidding loops everywhere would spoil the plans that need one.
        """
        with self.transaction() if self.is_idle else nullcontext():
            self.execute("set local enable_mergejoin = off")
            plan = self.rows(f"explain (format json)\n{select}").value[0]["Plan"]
            if _loops_to_match_keys(plan):
                self.execute("set local enable_nestloop = off")
            yield
            self.execute("set local enable_mergejoin to default; set local enable_nestloop to default")

    def execute(
        self, statement: str, binary: bool = False, values: Sequence[str] = ()
    ) -> psycopg.Cursor[Any]:
        with self.pinned():
            # This cursor takes the server's own placeholders, so a % in the statement is only a %.
            return psycopg.RawCursor(self.driver).execute(statement.encode(), values or None, binary=binary)

    def rows(self, select: str, values: Sequence[str] = ()) -> Rows:
        result = self.execute(select, values=values)
        names = [column.name for column in result.description or []]
        with translated_errors():
            return Rows(names, result.fetchall() if result.description is not None else [])

    def fetch(self, template: str, /, **params: Any) -> list[tuple[Any, ...]]:
        return self.rows(render(POSTGRES, f"postgres/{template}", **params)).values

    def columns(self, relation: Relation) -> dict[str, str]:
        result = self.execute(render(POSTGRES, "store/all_rows", relation=relation, empty=True)).pgresult
        assert result is not None
        fields = [
            ((result.fname(i) or b"").decode(), result.ftype(i), result.fmod(i))
            for i in range(result.nfields)
        ]
        return dict(self.fetch("type_names", fields=fields))

    def copy_in(self, relation: Relation, blocks: Iterable[bytes], form: str) -> None:
        statement = f"copy {relation} from stdin (format {form})".encode()
        with self.pinned(), self.driver.cursor().copy(statement) as copy:
            for block in blocks:
                copy.write(block)

    def copy_out(self, select: str) -> Iterator[bytes]:
        statement = f"copy ({select}) to stdout (format csv)".encode()
        with self.pinned(), self.driver.cursor().copy(statement) as copy:
            yield from map(bytes, copy)

    def close(self) -> None:
        self.driver.close()
