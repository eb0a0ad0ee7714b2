"""What the loaders of events, items, follows and tags have in common."""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

from sqlrec.commands.session import Session
from sqlrec.dialects import Sql
from sqlrec.errors import SqlrecError
from sqlrec.ingest.headers import NAMES
from sqlrec.ingest.id_rules import IdRules
from sqlrec.ingest.options import ReadOptions
from sqlrec.ingest.reading import Reading, Staged
from sqlrec.ingest.report import LoadReport
from sqlrec.ingest.sources import resolve
from sqlrec.ingest.table import Workspace
from sqlrec.storage.transfer import id_types


class Job:
    """One load: its sources, the database, and the count of rows so far."""

    def __init__(
        self, session: Session, workspace: Workspace, sources: list[Any], options: ReadOptions, kind: str
    ) -> None:
        self.session, self.workspace, self.options, self.kind = session, workspace, options, kind
        self.store, self.engine = session.store(), workspace.engine
        if kind in self.store.state.source:
            option = "--source" if kind == "events" else f"--{kind}-source"
            raise SqlrecError(
                f"{self.engine.label} takes its {kind} from a table that {option} named. "
                "Add the rows to that table, or load into another database with --db."
            )
        #: The store's own changes only when the load succeeds.
        self.state = copy.deepcopy(self.store.state)
        self.report = LoadReport()
        self.before_reading: Callable[[], None] | None = None
        self._usable = 0
        self._loads: list[dict[str, Any]] = []
        self._sources = resolve(workspace, sources, options)
        self._rules = IdRules(workspace, self.state)
        for name in NAMES:
            if (table := self.store.table(name)) and not (name == kind and options.replace):
                self._rules.add_table(table, name)
        if options.replace:
            self._rules.forget_unused()

    @property
    def has_one_source(self) -> bool:
        return len(self._sources) == 1

    def readings(self) -> Iterator[Reading]:
        """One at a time, so that each can use what the one before it showed."""
        for source in self._sources:
            reading = Reading(self.workspace, source, self.options, self.kind, self._rules)
            if self.options.table and reading.table.types:
                # So that `export` can give PostgreSQL its own types back.
                found = id_types(reading.positions, reading.table.types)
                self.state.id_types |= found
            if self.before_reading:
                self.before_reading()
            yield reading

    def stored(self, name: str) -> Sql | None:
        """The table that this load adds to."""
        return None if self.options.replace else self.store.table(name)

    def stage(self, reading: Reading, **params: Any) -> Staged:
        staged = reading.stage(**params)
        self._usable += staged.count
        return staged

    @property
    def next_load_id(self) -> int:
        """Ask while publishing, since a migration takes the first."""
        return self.store.state.last_load + len(self._loads) + 1

    def record(self, label: str, report: LoadReport, **more: Any) -> None:
        """Count what became of one source. It becomes a row of `loads` when the job is published."""
        self.report.add(report)
        now = datetime.now(UTC).replace(tzinfo=None, microsecond=0)
        counts = report.rows().records()[0]
        self._loads.append({"loaded_at": now, "kind": self.kind, "source": label, **counts, **more})

    def has_rows(self) -> bool:
        """Whether anything was staged. Nothing replaces nothing."""
        if not self._usable and self.options.replace:
            raise SqlrecError(
                f"{self.report} With no usable row, --replace leaves the {self.kind} as they are."
            )
        return bool(self._usable)

    @contextmanager
    def publishing(self) -> Iterator[None]:
        """Publish the block's tables with what the load remembers. The block fills in the report."""
        with self.store.publishing():
            if self.options.replace and (loads := self.store.table("loads")):
                self.engine.fetch("loads/delete", table=loads, column="kind", value=self.kind)
                self.store.state.has_deleted_rows = True
            yield
            for load in self._loads:
                load["load_id"] = self.store.state.last_load = self.store.state.last_load + 1
                self.store.append("loads", self.engine.render("loads/load", load=load))
            for name in ("read_options", "whole_number_ids", "event_headers", "id_types"):
                setattr(self.store.state, name, getattr(self.state, name))
            if self.report.loaded:
                version = f"{self.kind}_version"
                setattr(self.store.state, version, getattr(self.state, version) + 1)
