"""PostgreSQL. Steps are temporary tables, so even a killed build leaves none."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from psycopg import pq

from sqlrec.dialects import DIALECTS, Sql
from sqlrec.engines.names import DEFAULT_SCHEMA, split_name
from sqlrec.engines.postgres.changes import Changes, Object
from sqlrec.engines.postgres.connection import connect, translated_errors
from sqlrec.errors import EngineError, SqlrecError
from sqlrec.execution.engine import OWNER_MARK, Engine
from sqlrec.rows import Rows

if TYPE_CHECKING:
    from numpy.typing import NDArray

LONGEST_NAME = 63
ARRAY_TYPES = {"b": "boolean", "i": "bigint", "u": "bigint", "f": "double precision"}


class Postgres(Engine):
    dialect = DIALECTS["postgres"]

    def __init__(
        self,
        url: str,
        *,
        schema: str | None = None,
        has_source: bool = False,
        read_only: bool = False,
        threads: int | None = None,
        memory_limit: str | None = None,
    ) -> None:
        self.schema = schema or DEFAULT_SCHEMA
        if len(self.schema.encode()) > LONGEST_NAME:
            raise SqlrecError(f"PostgreSQL allows {LONGEST_NAME} bytes in a name. Choose a shorter --schema.")
        self.connection, self.label = connect(url)
        #: Opens one more connection like this one.
        self.another = partial(Postgres, url, schema=schema, threads=threads, memory_limit=memory_limit)
        self._read_only = read_only
        self._scratch_held = False
        self._changes = Changes(self, {})
        try:
            self.fetch("postgres/settings", read_only=read_only, threads=threads, memory_limit=memory_limit)
        except EngineError as error:
            self.close()
            raise SqlrecError(f"Cannot use that --memory-limit or --threads. {error}") from None
        # Ends a killed build's statement. Servers before version 14, and on some systems, do not have it.
        with suppress(EngineError):
            self.execute("set client_connection_check_interval = '1s'")
        self.connection_id: int = self.rows("select pg_backend_pid()").values[0][0]

    def execute(self, statement: str) -> None:
        with translated_errors():
            self.connection.execute(statement.encode())

    def rows(self, select: str) -> Rows:
        with translated_errors():
            result = self.connection.execute(self._changes.resolved(select).encode())
            names = [column.name for column in result.description or []]
            return Rows(names, result.fetchall() if result.description is not None else [])

    def columns(self, relation: Sql) -> dict[str, str]:
        with translated_errors():
            empty = self.render("store/all_rows", relation=Sql(f"{relation} as described"), empty=True)
            result = self.connection.execute(self._changes.resolved(empty).encode()).pgresult
        assert result is not None
        fields = [
            ((result.fname(i) or b"").decode(), result.ftype(i), result.fmod(i))
            for i in range(result.nfields)
        ]
        return dict(self.fetch("postgres/type_names", fields=fields).values)

    def source(self, name: str) -> Sql:
        # As in SQL, a name that was created without quotes may be typed in any case.
        for spelling in (name, name.lower()):
            relation = self.dialect.identifier(*split_name(spelling))
            if self.fetch("postgres/exists", name=relation).values[0][0]:
                return relation
        raise SqlrecError(f'{self.label} has no table or view "{name}". Write it as schema.table.')

    @contextmanager
    def in_own_schema(self) -> Iterator[None]:
        before = self.rows("show search_path").values[0][0]
        self.fetch("postgres/search_path", path=f"{self.dialect.identifier(self.schema)}, {before}")
        try:
            yield
        finally:
            with suppress(EngineError):
                self.fetch("postgres/search_path", path=before)

    def _scratch(self, name: str) -> Sql:
        # The prefix keeps a step from hiding a table of the user's.
        return self.dialect.identifier("pg_temp", f"sqlrec_{name}")

    def create_scratch(self, name: str, select: str) -> Sql:
        relation = self._scratch(name)
        # Nothing analyses a temporary table by itself, and the next step's plan depends on it.
        self.execute(f"create table {relation} as\n{self._changes.resolved(select)}\n; analyze {relation}")
        return relation

    def _empty_scratch(self, name: str, types: Mapping[str, str]) -> Sql:
        columns = ", ".join(f"{self.dialect.identifier(column)} {kind}" for column, kind in types.items())
        self.execute(f"create table {self._scratch(name)} ({columns})")
        return self._scratch(name)

    def upload(self, name: str, arrays: Mapping[str, "NDArray[Any]"]) -> Sql:
        import pandas as pd

        types = {column: ARRAY_TYPES.get(values.dtype.kind, "text") for column, values in arrays.items()}
        frame = pd.DataFrame(dict(arrays))
        # Written as text, a float32 would come back as a nearby double.
        exact = frame.astype({column: "float64" for column in arrays if arrays[column].dtype.kind == "f"})
        return self.upload_csv(name, types, [exact.to_csv(index=False, header=False).encode()])

    def upload_csv(self, name: str, types: Mapping[str, str], blocks: Iterable[bytes]) -> Sql:
        relation = self._empty_scratch(name, types)
        statement = f"copy {relation} from stdin (format csv)".encode()
        with translated_errors(), self.connection.cursor().copy(statement) as copy:
            for block in blocks:
                copy.write(block)
        self.execute(f"analyze {relation}")
        return relation

    def download_csv(self, select: str) -> Iterator[bytes]:
        statement = f"copy ({select}) to stdout (format csv)".encode()
        with translated_errors(), self.connection.cursor().copy(statement) as copy:
            yield from map(bytes, copy)

    def drop_scratch(self, relation: Sql) -> None:
        self.execute(f"drop table if exists {relation}")

    @contextmanager
    def scratch_space(self) -> Iterator[None]:
        if self._scratch_held:
            yield
            return
        if self._read_only:
            # To PostgreSQL, even making a temporary table is a write.
            self.execute("set default_transaction_read_only = off")
        elif not self.fetch("postgres/claim", schema=self.schema, take=True).values[0][0]:
            # Each would publish its own idea of which models there are.
            raise SqlrecError(
                f'Another sqlrec is working in the schema "{self.schema}" of {self.label}. '
                "Run this again when it has finished."
            )
        self._scratch_held = True
        try:
            yield
        finally:
            self._scratch_held = False
            # A connection that is lost has already told the caller why.
            with suppress(EngineError):
                self.execute(f"discard temp; set default_transaction_read_only = {self._read_only}")
                self.fetch("postgres/claim", schema=self.schema, take=False)

    def _own_schema(self) -> dict[str, Object]:
        found = self.fetch("postgres/objects", schema=self.schema).values
        return {name: Object(kind, comment) for name, kind, comment in found}

    def objects(self) -> dict[str, bool]:
        return {name: found.comment.startswith(OWNER_MARK) for name, found in self._own_schema().items()}

    def published(self, name: str) -> Sql:
        return self.dialect.identifier(self.schema, name)

    def make_schema(self) -> None:
        # `if not exists` would need the right to create schemas, even where this one is there.
        if not self.fetch("postgres/has_schema", schema=self.schema).values[0][0]:
            self.execute(f"create schema {self.dialect.identifier(self.schema)}")

    def may_share(self) -> bool:
        """Whether it can now make tables that other connections see."""
        return not self._read_only and self.connection.info.transaction_status == pq.TransactionStatus.IDLE

    def drop_shared(self, connection_id: int) -> None:
        for (name,) in self.fetch(
            "postgres/shared_tables", schema=self.schema, connection=connection_id
        ).values:
            self.execute(f"drop table if exists {self.published(name)}")

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with translated_errors(), self.connection.transaction():
            # Two writers at once would each delete the old rows, and both sets of new rows would stay.
            self.fetch("postgres/one_writer", schema=self.schema)
            self.make_schema()
            self.drop_shared(self.connection_id)
            self._changes = Changes(self, self._own_schema())
            try:
                yield
                self._changes.finish()
            finally:
                self._changes = Changes(self, {})

    def put_table(self, name: str, select: str) -> None:
        self._changes.put_table(name, select)

    def put_result(self, name: str, select: str) -> None:
        self.put_table(name, select)

    def put_view(self, name: str, select: str) -> None:
        self._changes.put_view(name, select)

    def append(self, name: str, select: str) -> None:
        self.execute(self._changes.resolved(f"insert into {self.published(name)}\n{select}"))

    def drop(self, name: str) -> None:
        self._changes.drop(name)

    def close(self) -> None:
        self.connection.close()
