"""Steps that are recorded and not run, for `sqlrec compile`."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from sqlrec.dialects import Dialect, Sql
from sqlrec.execution.steps import Steps

# Stands for a relation until a script or dbt gives it a name. No user's text can hold a NUL.
_REFERENCE = re.compile("\0(\\w+)\0")


def reference(name: str) -> Sql:
    return Sql(f"\0{name}\0")


@dataclass(frozen=True)
class Step:
    name: str
    #: "table" or "view"
    kind: str
    select: Sql

    @property
    def comment(self) -> list[str]:
        """The lines at the top of its template, which say what a row is."""
        return re.findall(r"-- ?(.*)", self._parts()[0])

    def body(self, named: Callable[[str], str]) -> Sql:
        """The SELECT without that comment. `named` spells each step or source that it reads."""
        return with_names(self._parts()[1], named)

    def _parts(self) -> tuple[str, str]:
        body = re.sub(r"\A(--.*\n)+", "", self.select)
        return self.select.removesuffix(body), body


def with_names(text: str, named: Callable[[str], str]) -> Sql:
    return Sql(_REFERENCE.sub(lambda found: named(found[1]), text))


class Script(Steps):
    def __init__(self, dialect: Dialect, views: bool = True) -> None:
        """Without `views`, a view is written out wherever it is read."""
        super().__init__(dialect)
        self._views = views
        self._steps: list[Step] = []

    def add_table(self, name: str, select: Sql) -> Sql:
        return self._record(name, "table", select)

    def add_view(self, name: str, select: Sql) -> Sql:
        return self._record(name, "view", select) if self._views else super().add_view(name, select)

    def _record(self, name: str, kind: str, select: Sql) -> Sql:
        self._steps.append(Step(f"sqlrec_{self.unique_name(name)}", kind, select))
        return reference(self._steps[-1].name)

    def needed_for(self, selects: Iterable[Sql]) -> list[Step]:
        """The steps that these read, directly or not, in the order in which they run."""
        needed = {name for select in selects for name in _REFERENCE.findall(select)}
        for step in reversed(self._steps):
            if step.name in needed:
                needed.update(_REFERENCE.findall(step.select))
        return [step for step in self._steps if step.name in needed]
