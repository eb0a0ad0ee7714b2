"""PostgreSQL. Steps are temporary tables, so even a killed build leaves none.

A published table keeps its identity and has its rows replaced. That takes no lock that a reader waits for,
and readers' views, grants and indexes stay as they are.
"""

import hashlib
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from psycopg import errors, pq

from sqlrec.dialects import DIALECTS, Sql
from sqlrec.engines.base import OWNER_MARK, Engine
from sqlrec.engines.names import DEFAULT_SCHEMA, split_name
from sqlrec.engines.postgres_connection import connect, translated_errors
from sqlrec.errors import EngineError, SqlrecError
from sqlrec.rows import Rows

if TYPE_CHECKING:
    from numpy.typing import NDArray

LONGEST_NAME = 63
SECONDS_TO_WAIT_FOR_READERS = 60
LOOKUP_COLUMNS = ("user_id", "item_id", "user_key", "item_key")
ARRAY_TYPES = {"b": "boolean", "i": "bigint", "u": "bigint", "f": "double precision"}


@dataclass(frozen=True)
class _Object:
    kind: str
    comment: str

    @property
    def ours(self) -> bool:
        return self.comment.startswith(OWNER_MARK)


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
        #: What the open transaction has renamed out of the way, as (kind, relation).
        self._retired: list[tuple[str, Sql]] = []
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
            result = self.connection.execute(select.encode())
            names = [column.name for column in result.description or []]
            return Rows(names, result.fetchall() if result.description is not None else [])

    def columns(self, relation: Sql) -> dict[str, str]:
        with translated_errors():
            empty = self.render("store/all_rows", relation=Sql(f"{relation} as described"), empty=True)
            result = self.connection.execute(empty.encode()).pgresult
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
        self.execute(f"create table {relation} as\n{select}\n; analyze {relation}")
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

    def _own_schema(self) -> dict[str, _Object]:
        found = self.fetch("postgres/objects", schema=self.schema).values
        return {name: _Object(kind, comment) for name, kind, comment in found}

    def objects(self) -> dict[str, bool]:
        return {name: found.ours for name, found in self._own_schema().items()}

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
        self._retired = []
        with translated_errors(), self.connection.transaction():
            # Two writers at once would each delete the old rows, and both sets of new rows would stay.
            self.fetch("postgres/one_writer", schema=self.schema)
            self.make_schema()
            self.drop_shared(self.connection_id)
            yield
            self._drop_retired()

    def put_table(self, name: str, select: str) -> None:
        target, found = self.published(name), self._own_schema().get(name)
        columns = self.columns(Sql(f"(\n{select}\n)"))
        if found and found.kind == "table" and self._widen(target, columns):
            # In one statement, `select` still sees the rows that are deleted.
            self.execute(f"with old_rows as (delete from {target}) insert into {target} (\n{select}\n)")
        else:
            draft = self.dialect.identifier(self.schema, "sqlrec_draft")
            self.execute(f"create table {draft} as\n{select}")
            self.drop(name)
            self.execute(f"alter table {draft} rename to {self.dialect.identifier(name)}")
            self._mark("table", name)
            lookups = [column for column in columns if column in LOOKUP_COLUMNS]
            # A ranked list is looked up only by whose list it is.
            for column in lookups[:1] if "rank" in columns else lookups:
                self.execute(f"create index on {target} ({column})")
        self.execute(f"analyze {target}")

    def put_result(self, name: str, select: str) -> None:
        self.put_table(name, select)

    def put_view(self, name: str, select: str) -> None:
        target, found = self.published(name), self._own_schema().get(name)
        version = f", version {_digest(select)}"
        if found and found.comment.endswith(version) and not self._retired:
            return
        if found:
            before, after = self.columns(target), self.columns(Sql(f"(\n{select}\n)"))
            if found.kind != "view" or not _extends(before, after):
                self.drop(name)
        self._between_readers(f"create or replace view {target} as\n{select}", target)
        self._mark("view", name, version)

    def append(self, name: str, select: str) -> None:
        self.execute(f"insert into {self.published(name)}\n{select}")

    def drop(self, name: str) -> None:
        # sqlrec's views may read it until they are replaced, later in the transaction.
        if found := self._own_schema().get(name):
            target, retired = self.published(name), f"{name[:40]} (replaced {len(self._retired)})"
            self._between_readers(
                f"alter {found.kind} {target} rename to {self.dialect.identifier(retired)}", target
            )
            self._retired.append((found.kind, self.dialect.identifier(self.schema, retired)))
            self.execute(f"comment on {found.kind} {self._retired[-1][1]} is null")

    def _drop_retired(self) -> None:
        for kind in ("view", "table"):
            if relations := [relation for each, relation in self._retired if each == kind]:
                try:
                    self.connection.execute(f"drop {kind} {', '.join(relations)}".encode())
                except errors.DependentObjectsStillExist as error:
                    raise SqlrecError(
                        "A table must go or change its columns, and something else reads it: "
                        f"{error.diag.message_detail}. Drop that, and create it again afterwards. "
                        "Nothing was changed."
                    ) from None

    def _widen(self, target: Sql, columns: dict[str, str]) -> bool:
        """Give the table these columns, if adding some is enough."""
        before = self.columns(target)
        if not _extends(before, columns):
            return False
        for column, kind in list(columns.items())[len(before) :]:
            self._between_readers(
                f"alter table {target} add {self.dialect.identifier(column)} {kind}", target
            )
        return True

    def _between_readers(self, statement: str, target: Sql) -> None:
        """Run DDL in a gap between readers. While it waited for its lock, new readers would queue behind it."""
        deadline = time.monotonic() + SECONDS_TO_WAIT_FOR_READERS
        while time.monotonic() < deadline:
            with translated_errors(), suppress(errors.LockNotAvailable), self.connection.transaction():
                self.connection.execute(f"set lock_timeout = 20; {statement}\n; reset lock_timeout".encode())
                return
            time.sleep(0.25)
        raise SqlrecError(
            f"{target} must change its definition, and another transaction keeps it open. "
            "End that transaction, and run this again. Nothing was changed."
        )

    def _mark(self, kind: str, name: str, version: str = "") -> None:
        comment = OWNER_MARK + version
        self.execute(f"comment on {kind} {self.published(name)} is {self.dialect.literal(comment)}")

    def close(self) -> None:
        self.connection.close()


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def _extends(before: dict[str, str], after: dict[str, str]) -> bool:
    return list(after.items())[: len(before)] == list(before.items())
