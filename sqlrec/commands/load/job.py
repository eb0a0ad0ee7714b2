"""What the loaders of events, items, users, follows and tags have in common."""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

from sqlrec.commands.live import exported
from sqlrec.commands.session import Session
from sqlrec.errors import SqlrecError
from sqlrec.ingest.cells import storage
from sqlrec.ingest.id_rules import IdRules
from sqlrec.ingest.known import NAMES
from sqlrec.ingest.options import ReadOptions
from sqlrec.ingest.reading import Reading, readings
from sqlrec.ingest.report import LoadReport
from sqlrec.ingest.sources import resolve
from sqlrec.ingest.table import Workspace
from sqlrec.relations import Relation
from sqlrec.storage.transfer import id_types

_REMEMBERED = ("read_options", "whole_number_ids", "composed_ids", "integer_ids", "event_headers", "id_types")


class Job:
    """One command's loads: their sources, the database, and the count of rows so far."""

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
        self.report, self.accept = LoadReport(), False
        self.before_reading: Callable[[], None] | None = None
        self.sources = resolve(workspace, sources, options, kind)
        self._rules = IdRules(workspace, self.state)
        for name in NAMES:
            if (table := self.store.table(name)) and not (name == kind and options.replace):
                self._rules.add_table(table, name)
        if options.replace:
            self._rules.forget_unused()
            self.state.integer_ids = [] if kind == "events" else self.state.integer_ids
        self._rules.compose_accents()

    def readings(self) -> Iterator[Reading]:
        for reading in readings(self.workspace, self.sources, self.options, self.kind, self._rules):
            types = [reading.table.types.get(at, "VARCHAR") for at in range(len(reading.table.names))]
            if self.options.table:
                # So that `export` can give PostgreSQL its own types back.
                self.state.id_types |= id_types(reading.positions, types)
            elif self.kind == "events" and hasattr(reading.source, "columns"):
                # A column of integers with gaps is one of floats in pandas.
                ids = {
                    role: types[at[0]]
                    for role, at in reading.positions.items()
                    if role in ("user", "item", "basket")
                }
                whole = {role for role, kind in ids.items() if storage(kind) in ("integer", "float")}
                self.state.integer_ids = sorted(whole.union(self.state.integer_ids) - (ids.keys() - whole))
            if self.before_reading:
                self.before_reading()
            yield reading

    def stored(self, name: str) -> Relation | None:
        """The table that this load adds to."""
        return None if self.options.replace else self.store.table(name)

    def has_rows(self, reports: list[LoadReport]) -> bool:
        """Whether there is a usable row. An empty file must not wipe the table."""
        if any(report.loaded or report.already_there for report in reports):
            return True
        for report in reports:
            self.report.add(report)
        if self.options.replace:
            raise SqlrecError(
                f"{self.report} With no usable row, --replace leaves the {self.kind} as they are."
            )
        return False

    def record(self, label: str, report: LoadReport, **more: Any) -> None:
        """Add one source to `loads`, while publishing."""
        self.report.add(report)
        self.store.state.last_load += 1
        now = datetime.now(UTC).replace(tzinfo=None, microsecond=0)
        load = {"load_id": self.store.state.last_load, "loaded_at": now, "kind": self.kind, "source": label}
        self.store.append("loads", self.engine.render("loads/load", load=load | report.rows().first | more))

    @contextmanager
    def publishing(self) -> Iterator[None]:
        """Publish the block's tables with what the load remembers."""
        with self.store.publishing():
            state = self.store.state
            if self.options.replace and self.store.table(self.kind):
                state.has_deleted_rows = True
                if loads := self.store.table("loads"):
                    self.engine.fetch("loads/replaced", loads=loads, kind=self.kind, posted=exported.SOURCE)
            yield
            for name in _REMEMBERED:
                setattr(state, name, getattr(self.state, name))
            if self.report.loaded:
                setattr(state, f"{self.kind}_version", getattr(state, f"{self.kind}_version") + 1)
