"""What sqlrec keeps in a database: its state, and the tables that it has published."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from sqlrec.engines.duckdb.file import COPY_TABLE
from sqlrec.errors import SqlrecError
from sqlrec.execution.engine import STATE_TABLE, Definition, Engine
from sqlrec.pipeline.source import Source
from sqlrec.relations import Relation, Statement
from sqlrec.storage.record import ModelRecord
from sqlrec.storage.state import FORMAT_VERSION, ID_LENGTH, State


class Store:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        #: Change it inside `publishing`.
        self.state = State()
        self._objects: dict[str, bool] = {}
        self.refresh()

    def refresh(self) -> None:
        """Read the state again, since another process or connection may have published."""
        self._objects = self.engine.objects()
        rows = {}
        if STATE_TABLE in self._objects:
            self._claim(STATE_TABLE)
            entries = self.engine.rows(self.engine.all_rows(self.engine.published(STATE_TABLE)))
            rows = {entry["name"]: entry["value"] for entry in entries.records()}
        version = int(rows.get("format_version", FORMAT_VERSION))
        if version > FORMAT_VERSION:
            raise SqlrecError(
                f"{self.engine.label} has format version {version}, and this sqlrec reads up to "
                f"{FORMAT_VERSION}. Upgrade sqlrec to open it."
            )
        self.state = State.from_rows(rows)

    def table(self, name: str) -> Relation | None:
        """A table or view that sqlrec has published, if there is one."""
        return self.engine.published(name) if self._objects.get(name) else None

    def events(self) -> Relation | None:
        """The loaded events with today's columns, also where a read-only file of an older format lacks some."""
        table = self.table("events")
        if table and self._has_older_events():
            return self.engine.subquery("loads/older_events", events=table)
        return table

    def _has_older_events(self) -> bool:
        return self.table("events") is not None and not self.state.last_load

    def with_catalog(self, source: Source) -> Source:
        """`source`, with the items that were loaded."""
        items = self.table("items")
        return source.with_catalog(items, self.engine.columns(items)) if items else source

    def tables_of(self, record: ModelRecord) -> dict[str, Relation]:
        """A served model's tables, by role."""
        return {role: self.engine.published(name) for role, name in record.tables.items()}

    @property
    def is_copy(self) -> bool:
        """Whether this is a file that `build --publish` made."""
        return self.table(COPY_TABLE) is not None

    def names(self) -> list[str]:
        """All that sqlrec has published."""
        return sorted(name for name, ours in self._objects.items() if ours)

    @contextmanager
    def publishing(self) -> Iterator[None]:
        """Publish the block's tables and the state together, or nothing."""
        try:
            with self.engine.transaction():
                self.state.format_version = FORMAT_VERSION
                self.state.database_id = self.state.database_id or os.urandom(ID_LENGTH // 2).hex()
                if self._has_older_events():
                    self._migrate_events()
                yield
                entries = self.state.as_rows()
                self.put_table(STATE_TABLE, self.engine.render("store/state", entries=entries))
        except BaseException:
            self._forget_unpublished()
            raise

    def _migrate_events(self) -> None:
        """Formats 1 and 2 kept no record of loads, so all their events become the first."""
        events = self.engine.published("events")
        self.engine.fetch("loads/migrate", events=events)
        count = self.engine.count(events)
        load = {"load_id": 1, "kind": "events", "source": "loaded before sqlrec 0.3.0"}
        counts = {"read": count, "loaded": count, "already_there": 0, "skipped": 0}
        self.put_table("loads", self.engine.render("loads/load", load=load | counts))
        self.state.last_load = 1

    def _forget_unpublished(self) -> None:
        try:
            self.refresh()
        except SqlrecError:
            # The connection is gone, and the error that ended the block says why.
            self._objects, self.state = {}, State()

    def put_table(self, name: str, select: str) -> None:
        self._claim(name)
        self.engine.put_table(name, select)

    def put_step(self, name: str, step: Relation) -> None:
        self._claim(name)
        self.engine.put_step(name, step)

    def put_view(self, name: str, definition: Definition) -> None:
        self._claim(name)
        self.engine.put_view(name, definition)

    def put_stored_view(self, name: str, select: str) -> None:
        """A view whose SELECT a model's record has, with the names that `published_in_view` gives."""
        self.put_view(name, lambda _: Statement(select))

    def put_result(self, name: str, definition: Definition) -> None:
        self._claim(name)
        self.engine.put_result(name, definition)

    def append(self, name: str, select: str) -> None:
        """Add rows to a table, which is created if it is not there."""
        if self.table(name):
            self.engine.append(name, select)
        else:
            self.put_table(name, select)

    def move(self, name: str, to: str) -> None:
        """Give `to` the rows of the table `name`, which the transaction must then replace or drop."""
        self._claim(to)
        if self.engine.move(name, to):
            del self._objects[name]

    def drop(self, name: str) -> None:
        if self.table(name):
            self.engine.drop(name)
            del self._objects[name]

    def _claim(self, name: str) -> None:
        self.check_free(name)
        self._objects[name] = True

    def check_free(self, name: str) -> None:
        if not self._objects.get(name, True):
            raise SqlrecError(
                f'{self.engine.label} already has a table "{name}" that sqlrec did not make, so it is left '
                "alone. Rename it, or give sqlrec another schema with --schema."
            )
