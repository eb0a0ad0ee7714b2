"""Spark SQL, through a Spark Connect URL or a SparkSession.

Spark has no transactions. A published table is a view of a stored table that never changes: a build writes
new ones, and switches the views only when all are written.
"""

import re
import secrets
import time
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from sqlrec.dialects import DIALECTS
from sqlrec.engines.names import DEFAULT_SCHEMA, split_name
from sqlrec.engines.spark.connection import connect, label_of, stop, translated_errors
from sqlrec.engines.spark.inline import with_shared_steps_kept
from sqlrec.engines.spark.plans import run_top_k
from sqlrec.errors import EngineError, SqlrecError
from sqlrec.execution.engine import OWNER_MARK, Definition, Engine
from sqlrec.execution.inline import Query, values_of
from sqlrec.execution.planner import Planner
from sqlrec.relations import Relation, Statement, Subquery, Table
from sqlrec.rows import Rows

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import NDArray

# Steps and stored tables. The name says when each was made, since Spark cannot say whose run is alive.
STORED = re.compile(r"sqlrec_(?P<made>\d{10})_[0-9a-f]{6}_\d+_\w*")
SECONDS_UNTIL_ABANDONED = 24 * 3600
# A view's comment names the table that it shows, and the one before, which a reader may still be scanning.
SHOWN = re.compile(rf"{OWNER_MARK} from (\w+)(?: after (\w+))?")


class Spark(Engine):
    dialect = DIALECTS["spark"]

    def __init__(
        self,
        db: Any,
        *,
        schema: str | None = None,
        has_source: bool = False,
        read_only: bool = False,
        threads: int | None = None,
        memory_limit: str | None = None,
    ) -> None:
        if threads or memory_limit:
            raise SqlrecError(
                "On Spark the cluster sets cores and memory. Leave out --threads and --memory-limit."
            )
        self.schema = split_name(schema or DEFAULT_SCHEMA)
        self._borrowed = not isinstance(db, str)
        self.label = "the Spark session" if self._borrowed else label_of(db)
        self.session = db if self._borrowed else connect(db, self.label)
        # Also at exit, which a session that is left open would hold up for ever.
        self._stop = None if self._borrowed else weakref.finalize(self, stop, self.session)
        self._numbers = count()
        #: The stored table behind each step.
        self._scratch: dict[Relation, str] = {}
        self._scratch_depth = 0
        #: What the open transaction will publish: a view's SELECT or a stored table's name, or None to drop.
        self._pending: dict[str, str | None] = {}
        self._written: list[str] = []
        #: The stored table or the subquery that stands for each of those names until then.
        self._stand_ins: dict[str, Relation] = {}

    def _query(self, statement: str, values: Sequence[str] = ()) -> Any:
        return self.session.sql(
            statement, {f"p{number}": value for number, value in enumerate(values, 1)} or None
        )

    def execute(self, statement: str) -> None:
        with translated_errors():
            self._query(statement)

    def planner(self, sql_only: bool, sweep: bool = False) -> Planner:
        return Planner(partial(run_top_k, self))

    def rows(self, select: str) -> Rows:
        with translated_errors(), ExitStack() as views:
            values = values_of(select)
            if isinstance(select, Query):
                select = with_shared_steps_kept(
                    self.dialect, select, partial(self._worked_out, views, values)
                )
            result = self._query(select, values)
            return Rows(list(result.columns), [tuple(row) for row in result.collect()])

    def _worked_out(self, views: ExitStack, values: Sequence[str], select: str) -> Statement:
        # Not a table, since asking a question needs no right to write.
        return self._viewed(views, self._query(select, values).toArrow())

    def _viewed(self, views: ExitStack, rows: Any) -> Statement:
        """A SELECT of an Arrow table, which works until `views` closes."""
        view = f"sqlrec_frame_{secrets.token_hex(6)}"
        if rows.num_rows:
            frame = self.session.createDataFrame(rows)
        else:
            # Spark takes no types from an empty table, so it gets a row of nulls to drop.
            # The row has a schema of its own, since a column of constants allows no nulls.
            nulls = pa.table({column.name: pa.nulls(1, column.type) for column in rows.schema})
            frame = self.session.createDataFrame(nulls).limit(0)
        frame.createTempView(view)
        views.callback(self.session.catalog.dropTempView, view)
        return self.all_rows(Table(view))

    def frame(self, select: str) -> "pd.DataFrame":
        with translated_errors():
            frame: pd.DataFrame = self._query(select, values_of(select)).toPandas()
            return frame

    def columns(self, relation: Relation) -> dict[str, str]:
        with translated_errors():
            return dict(self._query(self.all_rows(relation)).dtypes)

    def source(self, name: str) -> Relation:
        return Table(self.dialect.identifier(*split_name(name)))

    @contextmanager
    def in_own_schema(self) -> Iterator[None]:
        before = self.rows("select current_catalog(), current_schema()").values[0]
        if self._has_schema():
            self.execute(f"use {self.dialect.identifier(*self.schema)}")
        try:
            yield
        finally:
            self.execute(f"use {self.dialect.identifier(*before)}")

    def _in_schema(self, name: str) -> Relation:
        return Table(self.dialect.identifier(*self.schema, name))

    def _store(self, name: str, select: str) -> str:
        number = next(self._numbers)
        if not number and not self._has_schema():
            self.execute(f"create schema if not exists {self.dialect.identifier(*self.schema)}")
        stored = f"sqlrec_{int(time.time())}_{secrets.token_hex(3)}_{number}_{name[-60:]}"
        self.execute(f"create table {self._in_schema(stored)} comment '{OWNER_MARK}' as\n{select}")
        return stored

    def create_scratch(self, name: str, select: str) -> Relation:
        # A table and not a cache: it survives a lost executor, and keeps later plans short.
        stored = self._store(name, select)
        self._scratch[self._in_schema(stored)] = stored
        return self._in_schema(stored)

    def upload(self, name: str, arrays: Mapping[str, "NDArray[Any]"]) -> Relation:
        with translated_errors(), ExitStack() as views:
            return self.create_scratch(name, self._viewed(views, pa.table(dict(arrays))))

    def drop_scratch(self, relation: Relation) -> None:
        # A step that has been published is no longer scratch.
        if stored := self._scratch.pop(relation, None):
            self._drop_stored([stored])

    @contextmanager
    def scratch_space(self) -> Iterator[None]:
        self._scratch_depth += 1
        try:
            yield
        finally:
            self._scratch_depth -= 1
            # A cluster that is lost has already told the caller why.
            with suppress(EngineError):
                while self._scratch and not self._scratch_depth:
                    self.drop_scratch(next(reversed(self._scratch)))

    def _has_schema(self) -> bool:
        with translated_errors():
            return bool(self.session.catalog.databaseExists(self.dialect.identifier(*self.schema)))

    def _comments(self) -> dict[str, str]:
        if not self._has_schema():
            return {}
        with translated_errors():
            tables = self.session.catalog.listTables(self.dialect.identifier(*self.schema))
        return {table.name.lower(): table.description or "" for table in tables if not table.isTemporary}

    def objects(self) -> dict[str, bool]:
        comments = self._comments()
        return {
            name: comments[name].startswith(OWNER_MARK) for name in comments if not STORED.fullmatch(name)
        }

    def published(self, name: str) -> Relation:
        return self._stand_ins.get(name) or self._in_schema(name)

    def published_in_view(self, name: str) -> Relation:
        return self._in_schema(name)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            with suppress(EngineError):
                self._drop_stored(self._written)
            raise
        finally:
            pending, written, self._pending, self._written = self._pending, self._written, {}, []
            self._stand_ins = {}
        self._switch(pending, written)

    def _switch(self, pending: dict[str, str | None], written: list[str]) -> None:
        comments = self._comments()
        unused: list[str | None] = [stored for stored in written if stored not in pending.values()]
        for name, content in pending.items():
            target, before = self.published(name), SHOWN.match(comments.get(name, ""))
            shown, older = before.groups() if before else (None, None)
            if content in written:
                comment = f"{OWNER_MARK} from {content}" + (f" after {shown}" if shown else "")
                select, unused = self.all_rows(self._in_schema(content)), [*unused, older]
            else:
                comment, select, unused = OWNER_MARK, Statement(content), [*unused, shown, older]
            if content is None:
                self.execute(f"drop view if exists {target}")
            elif name in comments:
                # Unlike `create or replace`, this leaves no moment without the view.
                self.execute(f"alter view {target} as\n{select}")
                self._comment_on(target, comment)
            else:
                self.execute(f"create view {target} comment '{comment}' as\n{select}")
        # The steps of a very long build may be as old as what a killed one left.
        abandoned = [stored for stored in _abandoned(comments) if stored not in written]
        self._drop_stored([*filter(None, unused), *abandoned])

    def _comment_on(self, view: Relation, comment: str) -> None:
        try:
            # The way that Databricks documents. Apache Spark allows it only for a table.
            self.execute(f"comment on table {view} is '{comment}'")
        except EngineError:
            self.execute(f"alter view {view} set tblproperties ('comment' = '{comment}')")

    def _drop_stored(self, names: list[str]) -> None:
        for name in names:
            self.execute(f"drop table if exists {self._in_schema(name)}")

    def _put(self, name: str, content: str | None) -> None:
        # Last in, so that a view is switched after what it reads.
        self._pending.pop(name, None)
        self._stand_ins.pop(name, None)
        self._pending[name] = content

    def put_table(self, name: str, select: str) -> None:
        self._put_stored(name, self._store(name, select))

    def put_step(self, name: str, step: Relation) -> None:
        # A step is a stored table already, so the first to publish it takes it over.
        if step in self._scratch:
            self._put_stored(name, self._scratch.pop(step))
        else:
            super().put_step(name, step)

    def _put_stored(self, name: str, stored: str) -> None:
        self._written.append(stored)
        self._put(name, stored)
        self._stand_ins[name] = self._in_schema(stored)

    def put_view(self, name: str, definition: Definition) -> None:
        self._put(name, definition(self.published_in_view))
        self._stand_ins[name] = Subquery(definition(self.published))

    def append(self, name: str, select: str) -> None:
        self.put_table(name, f"{self.all_rows(self.published(name))} union all (\n{select}\n)")

    def drop(self, name: str) -> None:
        self._put(name, None)

    def close(self) -> None:
        if self._stop:
            self._stop()


def _abandoned(comments: dict[str, str]) -> list[str]:
    """What killed runs left."""
    in_use = {
        name for comment in comments.values() if (shown := SHOWN.match(comment)) for name in shown.groups()
    }
    return [
        name
        for name, comment in comments.items()
        if (stored := STORED.fullmatch(name)) and comment == OWNER_MARK and name not in in_use
        if int(stored["made"]) < time.time() - SECONDS_UNTIL_ABANDONED
    ]
