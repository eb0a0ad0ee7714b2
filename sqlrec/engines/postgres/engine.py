"""PostgreSQL. Steps are temporary tables, so even a killed build leaves none."""

import copy
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any, Self

from sqlrec.engines.names import DEFAULT_SCHEMA, split_name
from sqlrec.engines.postgres.changes import Changes, Object
from sqlrec.engines.postgres.connection import POSTGRES, Connection
from sqlrec.errors import EngineError, SqlrecError
from sqlrec.execution.engine import OWNER_MARK, STATE_TABLE, Definition, Engine
from sqlrec.execution.functions import Function
from sqlrec.execution.inline import values_of
from sqlrec.relations import Relation, Table
from sqlrec.rows import Rows

if TYPE_CHECKING:
    from numpy.typing import NDArray

LONGEST_NAME = 63
# A transaction keeps a few locks for each table that it has made, and a server has room for 6,400 by default.
MOST_STEPS_THROUGH_A_POOLER = 1_000


class Postgres(Engine):
    dialect = POSTGRES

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
        #: Opens one more connection like the first.
        self.connect = partial(Connection, url, read_only, threads, memory_limit)
        self.connection = self.connect()
        self.label = self.connection.label
        #: How many steps have been made in the scratch space, while it is held.
        self._steps: int | None = None
        self._changes = Changes(self.connection, self.schema, {})
        self._inside_function = False

    def execute(self, statement: str) -> None:
        self.connection.execute(statement)

    def rows(self, select: str) -> Rows:
        return self.connection.rows(select, values_of(select))

    def arrays(self, select: str) -> dict[str, "NDArray[Any]"]:
        from sqlrec.engines.postgres import arrays

        return arrays.download(self.connection, select) or super().arrays(select)

    def columns(self, relation: Relation) -> dict[str, str]:
        return self.connection.columns(self._changes.current(relation))

    def source(self, name: str) -> Relation:
        # As in SQL, a name that was created without quotes may be typed in any case.
        for spelling in (name, name.lower()):
            relation = self.dialect.identifier(*split_name(spelling))
            if found := self.connection.fetch("full_name", name=relation):
                return Table(self.dialect.identifier(*found[0]) if self._inside_function else relation)
        raise SqlrecError(f'{self.label} has no table or view "{name}". Write it as schema.table.')

    @contextmanager
    def in_own_schema(self) -> Iterator[None]:
        set_path = partial(self.connection.fetch, "search_path", local=self.connection.is_pooled)
        with self.connection.pinned():
            before = self.rows("show search_path").value
            set_path(path=f"{self.dialect.identifier(self.schema)}, {before}")
            try:
                yield
            finally:
                with suppress(EngineError):
                    set_path(path=before)

    def _new_scratch(self, name: str) -> Relation:
        self._steps = (self._steps or 0) + 1
        if self.connection.is_pooled and self._steps > MOST_STEPS_THROUGH_A_POOLER:
            raise SqlrecError(
                f"This takes more than {MOST_STEPS_THROUGH_A_POOLER:,} steps, which is too many for one "
                "transaction through a pooler. Connect to the server directly, or ask for less at a time."
            )
        # The prefix keeps a step from hiding a table of the user's.
        return Table(self.dialect.identifier("pg_temp", f"sqlrec_{name}"))

    def create_scratch(self, name: str, select: str, packed: bool = False) -> Relation:
        relation = self._new_scratch(name)
        self.connection.create(relation, select, packed=packed)
        return relation

    def upload(self, name: str, arrays: Mapping[str, "NDArray[Any]"]) -> Relation:
        import pandas as pd

        from sqlrec.engines.postgres.arrays import as_copy, types_of

        types = types_of(arrays)
        if "text" not in types.values():
            return self.copy_to_scratch(name, types, as_copy(arrays), "binary")
        # Written as text, a float32 would come back as a nearby double.
        exact = {column: "float64" for column, kind in types.items() if kind == "double precision"}
        csv = pd.DataFrame(dict(arrays)).astype(exact).to_csv(index=False, header=False)
        return self.copy_to_scratch(name, types, [csv.encode()], "csv")

    def copy_to_scratch(
        self, name: str, types: Mapping[str, str], blocks: Iterable[bytes], form: str
    ) -> Relation:
        relation = self._new_scratch(name)
        columns = ", ".join(f"{self.dialect.identifier(column)} {kind}" for column, kind in types.items())
        self.execute(f"create table {relation} ({columns})")
        self.connection.copy_in(relation, blocks, form)
        self.execute(f"analyze {relation}")
        return relation

    def drop_scratch(self, relation: Relation) -> None:
        self.execute(f"drop table if exists {relation}")

    def check_rights(self, table: str = STATE_TABLE) -> None:
        """Say before any work, and not after it, that the work could not be done, or kept in `table`."""
        if self.rows("select pg_is_in_recovery()").value:
            raise SqlrecError(
                f"{self.label} is a read-only replica, where not even a temporary table can be made. Connect to "
                "the primary, or copy the events with `sqlrec load URL --table T` and work on them locally."
            )
        params = {"schema": self.schema, "table": table}
        if missing := self.connection.fetch(
            "missing_rights", publishes=not self.connection.read_only, **params
        ):
            statements = " ".join(f"{statement};" for (statement,) in missing)
            raise SqlrecError(
                f'This role cannot work in the schema "{self.schema}" of {self.label}. Choose another '
                f"schema, or have an administrator run: {statements}"
            )

    @contextmanager
    def scratch_space(self) -> Iterator[None]:
        if self._steps is not None:
            yield
            return
        self.check_rights()
        with self.connection.temporary_tables(), self._schema_claimed():
            self._steps = 0
            try:
                yield
            finally:
                self._steps = None

    @contextmanager
    def _schema_claimed(self) -> Iterator[None]:
        connection = self.connection
        if not (
            connection.read_only
            or connection.fetch("claim", schema=self.schema, local=connection.is_pooled)[0][0]
        ):
            # Each would publish its own idea of which models there are.
            raise SqlrecError(
                f'Another sqlrec is working in the schema "{self.schema}" of {self.label}. '
                "Run this again when it has finished."
            )
        try:
            yield
        finally:
            if not connection.is_pooled:
                with suppress(EngineError):
                    self.execute("select pg_advisory_unlock_all()")

    def _own_schema(self) -> dict[str, Object]:
        found = self.connection.fetch("objects", schema=self.schema)
        return {name: Object(kind, comment) for name, kind, comment in found}

    def objects(self) -> dict[str, bool]:
        return {name: found.comment.startswith(OWNER_MARK) for name, found in self._own_schema().items()}

    def published(self, name: str) -> Relation:
        final = self.published_in_view(name)
        return final if self._inside_function else self._changes.current(final)

    def published_in_view(self, name: str) -> Relation:
        return Table(self.dialect.identifier(self.schema, name))

    def make_schema(self) -> None:
        # `if not exists` would need the right to create schemas, even where this one is there.
        if not self.connection.fetch("has_schema", schema=self.schema)[0][0]:
            self.execute(f"create schema {self.dialect.identifier(self.schema)}")

    def drop_shared(self, connection: Connection) -> None:
        """Drop, on `connection`, the tables that this engine or a killed one shared with its workers."""
        for (name,) in connection.fetch(
            "shared_tables", schema=self.schema, connection=self.connection.process
        ):
            connection.execute(f"drop table if exists {self.published(name)}")

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self.connection.transaction():
            # Two writers at once would each delete the old rows, and both sets of new rows would stay.
            self.connection.fetch("one_writer", schema=self.schema)
            self.make_schema()
            self.drop_shared(self.connection)
            self._changes = Changes(self.connection, self.schema, self._own_schema())
            try:
                yield
                self._changes.finish()
            finally:
                self._changes = Changes(self.connection, self.schema, {})

    def put_table(self, name: str, select: str) -> None:
        self._changes.put_table(name, select)

    def put_view(self, name: str, definition: Definition) -> None:
        self._changes.put_view(name, definition)

    def append(self, name: str, select: str) -> None:
        self.execute(f"insert into {self.published(name)}\n{select}")

    def drop(self, name: str) -> None:
        self._changes.drop(name)

    def inside_functions(self) -> Self:
        inside = copy.copy(self)
        # A function has a search path of its own, and outlasts the transaction's stand-ins.
        inside._inside_function = True
        return inside

    def functions(self) -> dict[str, bool]:
        found = self.connection.fetch("functions", schema=self.schema)
        theirs = {name for name, comment in found if not comment.startswith(OWNER_MARK)}
        return {name: name not in theirs for name, _ in found}

    def put_function(self, name: str, function: Function | None) -> None:
        self._changes.put_function(name, function)

    def close(self) -> None:
        self.connection.close()
