"""Steps as one SELECT, for small questions that must write nothing."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlrec.dialects import Dialect, Sql
from sqlrec.execution.steps import Steps, needed_for
from sqlrec.templates import render


class Query(Sql):
    """One SELECT, with its parts for an engine that would rather run some of them apart."""

    steps: dict[str, Sql]
    answer: Sql
    #: The value of each placeholder in it, from the first.
    values: Sequence[str] = ()

    @classmethod
    def of(cls, dialect: Dialect, steps: Mapping[str, Sql], answer: Sql) -> "Query":
        needed = needed_for(steps, [answer])
        ctes = [(Sql(name), select) for name, select in needed.items()]
        query = cls(render(dialect, "operators/inline", steps=ctes, answer=answer))
        query.steps, query.answer = needed, answer
        return query


def values_of(select: str) -> Sequence[str]:
    """What an engine must bind to run `select`."""
    return select.values if isinstance(select, Query) else ()


class Inline(Steps):
    def __init__(self, dialect: Dialect) -> None:
        super().__init__(dialect)
        #: Each step's name, by its SELECT. One that is asked for twice runs once.
        self._names: dict[Sql, str] = {}
        #: The step that has placeholders, and their values.
        self._bound: dict[str, list[str]] = {}

    def parameters(self, name: str, values: Mapping[str, str]) -> Sql:
        """A question has one such step."""
        marks = {key: self.dialect.placeholder(number) for number, key in enumerate(values, 1)}
        step = self.table(name, "operators/parameters", values=marks)
        self._bound[step] = list(values.values())
        return step

    def add_table(self, name: str, select: Sql) -> Sql:
        # The prefix keeps a step from hiding one of the user's tables, or a CTE inside another step.
        if select not in self._names:
            self._names[select] = f"step_{self.unique_name(name)}"
        return Sql.reading(self._names[select], [self._names[select]])

    def select(self, template: str, /, **params: Any) -> Query:
        """The answer, after the steps that it needs."""
        steps = {name: select for select, name in self._names.items()}
        query = Query.of(self.dialect, steps, self.render(template, **params))
        query.values = [value for step in query.steps for value in self._bound.get(step, ())]
        return query
