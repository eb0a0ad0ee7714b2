"""DuckDB: a file of sqlrec's own, someone else's file, or their open connection."""

import copy
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import duckdb

from sqlrec.dialects import DIALECTS
from sqlrec.engines.duckdb.file import file_of, open_file, with_advice
from sqlrec.engines.names import split_name
from sqlrec.errors import EngineError, SqlrecError
from sqlrec.execution.capabilities import Capabilities
from sqlrec.execution.engine import OWNER_MARK, STATE_TABLE, Definition, Engine
from sqlrec.execution.functions import LENGTH, USUAL_LENGTH, Function
from sqlrec.execution.inline import values_of
from sqlrec.relations import Relation, Table
from sqlrec.rows import Rows

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import NDArray

# A database in memory: every cursor sees it, it spills to disk when it must, and it dies with the process.
SCRATCH = "sqlrec_scratch"


def is_interrupt(error: RuntimeError) -> bool:
    """Whether this is how DuckDB reports Ctrl-C during a query."""
    return "interrupted" in str(error).lower()


@contextmanager
def translated_errors() -> Iterator[None]:
    """Turn DuckDB's exceptions into sqlrec's."""
    try:
        yield
    except duckdb.OutOfMemoryException as error:
        raise EngineError("Ran out of memory. Raise --memory-limit.") from error
    except duckdb.InterruptException as error:
        raise KeyboardInterrupt from error
    except duckdb.Error as error:
        raise EngineError(with_advice(re.split(r"\n+LINE \d+", str(error))[0].strip())) from error
    except RuntimeError as error:
        if is_interrupt(error):
            raise KeyboardInterrupt from error
        raise


def _without_progress_bar(connection: duckdb.DuckDBPyConnection) -> duckdb.DuckDBPyConnection:
    # In Jupyter without ipywidgets there is no bar, and DuckDB refuses even to turn it off.
    with suppress(duckdb.InvalidInputException):
        connection.execute("set enable_progress_bar = false")
    return connection


class DuckDB(Engine):
    dialect = DIALECTS["duckdb"]
    in_process = True
    can = Capabilities.every()

    def __init__(
        self,
        db: Path | duckdb.DuckDBPyConnection | None,
        *,
        schema: str | None = None,
        has_source: bool = False,
        read_only: bool = False,
        threads: int | None = None,
        memory_limit: str | None = None,
    ) -> None:
        """`db` is a file, an open connection, or None for a database in memory."""
        self.path = db if isinstance(db, Path) else None
        self.label = str(self.path or "the DuckDB connection")
        self._created = self.path is not None and not self.path.exists()
        self._borrowed = isinstance(db, duckdb.DuckDBPyConnection)
        self._scratch_depth = 0
        self._names_catalog = True
        #: The owner's values of the settings that sqlrec has changed on a borrowed connection.
        self._their_settings: dict[str, Any] = {}
        #: Whether each name is a table or a view, in the open transaction.
        self._kinds: dict[str, str] = {}
        if isinstance(db, duckdb.DuckDBPyConnection):
            self.connection = db
        else:
            self.connection = open_file(db, read_only) if db else duckdb.connect()
        try:
            self._configure(threads, memory_limit)
            self.catalog: str = self.rows("select current_database()").values[0][0]
            self.schema = schema or self._find_schema(has_source)
        except BaseException:
            self._created = False
            self.close()
            raise

    def _configure(self, threads: int | None, memory_limit: str | None) -> None:
        if not self._borrowed:
            _without_progress_bar(self.connection)
            self.execute("set python_enable_replacements = false; set autoinstall_known_extensions = false")
        if threads is not None:
            self._set("threads", threads)
        if memory_limit is not None:
            self._set("memory_limit", memory_limit)

    def _set(self, setting: str, value: int | str) -> None:
        if self._borrowed:
            theirs = self.rows(f"select current_setting('{setting}')").values[0][0]
            self._their_settings.setdefault(setting, theirs)
        try:
            self.execute(f"set {setting} = {self.dialect.literal(value)}")
        except EngineError as error:
            raise SqlrecError(f"--{setting.replace('_', '-')} cannot be {value}. {error}") from None

    @contextmanager
    def setting(self, name: str, value: int | str) -> Iterator[None]:
        """Give one of DuckDB's settings another value for the block, on every cursor."""
        before = self.rows(f"select current_setting('{name}')").values[0][0]
        self.execute(f"set global {name} = {self.dialect.literal(value)}")
        try:
            yield
        finally:
            with suppress(EngineError):
                self.execute(f"set global {name} = {self.dialect.literal(before)}")

    def _find_schema(self, has_source: bool) -> str:
        tables = {(schema, name) for schema, name, _, _ in self._catalog()}
        for schema in ("main", "sqlrec"):
            if (schema, STATE_TABLE) in tables:
                return schema
        if has_source:
            return "sqlrec"
        if tables:
            raise SqlrecError(
                f"sqlrec did not make {self.label}. To work in it, name your events table with --source, "
                "or sqlrec's schema with --schema."
            )
        return "main"

    def _catalog(self) -> list[tuple[Any, ...]]:
        return self.fetch("duckdb/objects", catalog=self.catalog).values

    def file(self) -> Path | None:
        return file_of(self.connection)

    def execute(self, statement: str) -> None:
        with translated_errors():
            self.connection.execute(statement)

    def rows(self, select: str) -> Rows:
        with translated_errors():
            result = self.connection.execute(select, values_of(select) or None)
            return Rows([column[0] for column in result.description or []], result.fetchall())

    def frame(self, select: str) -> "pd.DataFrame":
        with translated_errors():
            return self.connection.execute(select, values_of(select) or None).df()

    def arrays(self, select: str) -> dict[str, "NDArray[Any]"]:
        with translated_errors():
            # Several times as fast as `execute`, which streams the rows through one thread.
            return dict(self.connection.sql(select).fetchnumpy())

    def arrays_aside(self, select: str) -> dict[str, "NDArray[Any]"]:
        """`arrays` on a cursor of its own, so that several threads can fetch at once."""
        with translated_errors(), self._cursor() as cursor:
            return dict(cursor.sql(select).fetchnumpy())

    def _cursor(self) -> duckdb.DuckDBPyConnection:
        return _without_progress_bar(self.connection.cursor())

    def columns(self, relation: Relation) -> dict[str, str]:
        with translated_errors():
            result = self.connection.execute(self.render("store/all_rows", relation=relation, empty=True))
            result.fetchall()
            return {column[0]: str(column[1]) for column in result.description}

    @contextmanager
    def in_own_schema(self) -> Iterator[None]:
        if self.schema == "main" or not self.objects():
            yield
            return
        before = self.rows("select current_setting('search_path')").values[0][0]
        own = self.dialect.identifier(self.catalog, self.schema)
        self.execute(f"set search_path = {self.dialect.literal(own + ',' + (before or 'main'))}")
        try:
            yield
        finally:
            self.execute(f"set search_path = {self.dialect.literal(before)}")

    def source(self, name: str) -> Relation:
        return Table(self.dialect.identifier(*split_name(name)))

    def scratch(self, name: str) -> Relation:
        return Table(self.dialect.identifier(SCRATCH, "main", name))

    def create_scratch(self, name: str, select: str) -> Relation:
        self.execute(f"create or replace table {self.scratch(name)} as\n{select}")
        return self.scratch(name)

    @contextmanager
    def registered(self, data: Any) -> Iterator[Relation]:
        """A frame, or a dict of arrays, as a relation that is read in place."""
        name = f"sqlrec_frame_{id(data)}"
        with translated_errors():
            self.connection.register(name, data)
        try:
            yield Table(self.dialect.identifier(name))
        finally:
            with suppress(duckdb.Error):
                self.connection.unregister(name)

    def upload(self, name: str, arrays: Mapping[str, "NDArray[Any]"]) -> Relation:
        with self.registered(dict(arrays)) as relation:
            return self.create_scratch(name, self.all_rows(relation))

    def append_scratch(self, relation: Relation, select: str) -> None:
        """Add rows on a cursor of its own, so that several threads can do so at once."""
        with translated_errors(), self._cursor() as cursor:
            cursor.execute(f"insert into {relation}\n{select}")

    def append_arrays(self, relation: Relation, arrays: Mapping[str, "NDArray[Any]"]) -> None:
        with self.registered(dict(arrays)) as rows:
            self.execute(f"insert into {relation} {self.all_rows(rows)}")

    def threads(self) -> int:
        return int(self.rows("select current_setting('threads')").values[0][0])

    def drop_scratch(self, relation: Relation) -> None:
        self.execute(f"drop table if exists {relation}")

    @contextmanager
    def scratch_space(self) -> Iterator[None]:
        if not self._scratch_depth:
            self._refuse_their_transaction()
            self.execute(f"attach ':memory:' as {SCRATCH} (read_write)")
        self._scratch_depth += 1
        try:
            yield
        finally:
            self._scratch_depth -= 1
            if not self._scratch_depth:
                # A database that has failed for good has already told the caller why.
                with suppress(EngineError):
                    self.execute(f"detach {SCRATCH}")

    def _refuse_their_transaction(self) -> None:
        # A failed `begin` would abort it. Outside one, each statement has a number of its own.
        if self._borrowed and self.rows("select txid_current()") == self.rows("select txid_current()"):
            raise SqlrecError("The connection is inside a transaction. Commit it or roll it back first.")

    def _own_schema(self) -> dict[str, tuple[str, bool]]:
        return {
            name.lower(): (kind, comment == OWNER_MARK)
            for schema, name, kind, comment in self._catalog()
            if schema.lower() == self.schema.lower()
        }

    def objects(self) -> dict[str, bool]:
        return {name: ours for name, (_, ours) in self._own_schema().items()}

    def published(self, name: str) -> Relation:
        # With the catalog, since a schema that is named like its file would be ambiguous.
        return Table(self.dialect.identifier(*[self.catalog] * self._names_catalog, self.schema, name))

    def published_in_view(self, name: str) -> Relation:
        # Without the catalog, so that views survive a renamed or attached file.
        return Table(self.dialect.identifier(name))

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self._refuse_their_transaction()
        self.execute("begin")
        try:
            self._kinds = {name: kind for name, (kind, _) in self._own_schema().items()}
            if self.schema != "main":
                self.execute(
                    f"create schema if not exists {self.dialect.identifier(self.catalog, self.schema)}"
                )
            yield
            self.execute("commit")
        except BaseException:
            with suppress(EngineError):
                self.execute("rollback")
            raise
        self._created = False

    def _put(self, kind: str, name: str, select: str) -> None:
        target = self.published(name)
        if self._kinds.get(name, kind) != kind:
            self.drop(name)
        self._kinds[name] = kind
        self.execute(
            f"create or replace {kind} {target} as\n{select}\n; comment on {kind} {target} is '{OWNER_MARK}'"
        )

    @contextmanager
    def writing_keys(self) -> Iterator[None]:
        if self._borrowed:
            yield
            return
        # These would double the time of writing, to save a third of the space. Sorted keys still shrink, as runs.
        self.execute("set disabled_compression_methods = 'bitpacking,alp,alprd,dictionary,fsst,dict_fsst'")
        try:
            yield
        finally:
            with suppress(EngineError):
                self.execute("reset disabled_compression_methods")

    def put_table(self, name: str, select: str) -> None:
        self._put("table", name, select)

    def put_view(self, name: str, definition: Definition) -> None:
        self._put("view", name, definition(self.published_in_view))

    def put_result(self, name: str, definition: Definition) -> None:
        # Here a view is as quick to read, and changes in the same instant as its tables.
        self.put_view(name, definition)

    def move(self, name: str, to: str) -> bool:
        if to in self._kinds:
            self.drop(to)
        self.execute(f"alter table {self.published(name)} rename to {self.dialect.identifier(to)}")
        self._kinds[to] = self._kinds.pop(name)
        return True

    def append(self, name: str, select: str) -> None:
        self.execute(f"insert into {self.published(name)}\n{select}")

    def drop(self, name: str) -> None:
        if found := self._own_schema().get(name):
            self.execute(f"drop {found[0]} {self.published(name)}")

    def inside_functions(self) -> Self:
        inside = copy.copy(self)
        # Without the catalog where that can be, so that functions survive a renamed file.
        inside._names_catalog = self.catalog.lower() == self.schema.lower()
        return inside

    def functions(self) -> dict[str, bool]:
        found = self.fetch("duckdb/functions", catalog=self.catalog, schema=self.schema).values
        return {name: comment == OWNER_MARK for name, comment in found}

    def put_function(self, name: str, function: Function | None) -> None:
        params = {"function": function, "length": LENGTH, "usual_length": USUAL_LENGTH, "mark": OWNER_MARK}
        self.execute(self.render("duckdb/function", name=self.published(name), **params))

    def close(self) -> None:
        if self._borrowed:
            with suppress(EngineError):
                for setting, value in self._their_settings.items():
                    self.execute(f"set {setting} = {self.dialect.literal(value)}")
            return
        # A first command that failed leaves no empty file behind.
        unused = self._created and not self._catalog()
        self.connection.close()
        if unused and self.path:
            self.path.unlink(missing_ok=True)
        self._created = False
