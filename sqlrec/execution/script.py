"""Steps that are recorded and not run, for `sqlrec compile`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import takewhile

from sqlrec.dialects import Dialect, Sql
from sqlrec.execution.steps import Steps, needed_for
from sqlrec.relations import Relation, Statement, Subquery, Table


@dataclass(frozen=True)
class Target:
    """Where the SQL will run, and how it names relations there."""

    dialect: Dialect
    #: From a step's name and kind.
    step: Callable[[str, str], str]
    #: From what a table of the user's holds, such as "events", and the parts of its name.
    source: Callable[[str, list[str]], Relation]
    #: Without them, a view is written out wherever it is read.
    has_views: bool = True


@dataclass(frozen=True)
class Step:
    name: str
    #: "table" or "view"
    kind: str
    select: Statement
    #: The `Steps.path` that it was added under.
    path: tuple[str, ...] = ()
    #: What it is for, where its template serves several purposes.
    purpose: str = ""

    @property
    def comment(self) -> list[str]:
        """The lines at the top of its template, which say what a row is."""
        lines = [line[3:] for line in takewhile(lambda line: line[:3] == "-- ", self.select.split("\n"))]
        return [f"[{self.purpose}] {lines[0]}", *lines[1:]] if self.purpose and lines else lines

    @property
    def body(self) -> Sql:
        return Sql(self.select.split("\n", len(self.comment))[-1])


class Script(Steps):
    def __init__(self, target: Target) -> None:
        super().__init__(target.dialect)
        self.target = target
        self._steps: dict[Table, Step] = {}

    def add_table(self, name: str, select: Statement) -> Relation:
        return self._record(name, "table", select)

    def add_view(self, name: str, select: Statement) -> Relation:
        return self._record(name, "view", select) if self.target.has_views else Subquery(select)

    def _record(self, name: str, kind: str, select: Statement) -> Relation:
        step = Step(f"sqlrec_{self.unique_name(name)}", kind, select, self.path)
        table = Table(self.target.step(step.name, kind))
        self._steps[table] = step
        return table

    def needed_for(self, selects: Iterable[Statement]) -> list[Step]:
        needed = needed_for({table: step.select for table, step in self._steps.items()}, selects)
        return [self._steps[table] for table in needed]
