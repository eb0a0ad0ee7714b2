"""Steps as one SELECT, for small questions that must write nothing."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlrec.dialects import Dialect
from sqlrec.execution.steps import Steps, needed_for
from sqlrec.relations import Relation, Statement, Table
from sqlrec.templates import render


class Query(Statement):
    """One SELECT, with its parts for an engine that would rather run some of them apart."""

    steps: dict[Table, Statement]
    answer: Statement
    #: The value of each placeholder in it, from the first.
    values: Sequence[str] = ()

    @classmethod
    def of(cls, dialect: Dialect, steps: Mapping[Table, Statement], answer: Statement) -> "Query":
        needed = needed_for(steps, [answer])
        query = cls(render(dialect, "operators/inline", steps=list(needed.items()), answer=answer))
        query.steps, query.answer = needed, answer
        return query


def values_of(select: str) -> Sequence[str]:
    """What an engine must bind to run `select`."""
    return select.values if isinstance(select, Query) else ()


class Inline(Steps):
    def __init__(self, dialect: Dialect) -> None:
        super().__init__(dialect)
        #: Each step, by its SELECT. One that is asked for twice runs once.
        self._steps: dict[Statement, Table] = {}
        #: The step that has placeholders, and their values.
        self._bound: dict[Relation, list[str]] = {}

    def parameters(self, name: str, values: Mapping[str, str]) -> Relation:
        """A question has one such step."""
        marks = {key: self.dialect.placeholder(number) for number, key in enumerate(values, 1)}
        step = self.table(name, "operators/parameters", values=marks)
        self._bound[step] = list(values.values())
        return step

    def add_table(self, name: str, select: Statement) -> Relation:
        # The prefix keeps a step from hiding one of the user's tables, or a CTE inside another step.
        if select not in self._steps:
            self._steps[select] = Table(f"step_{self.unique_name(name)}")
        return self._steps[select]

    def select(self, template: str, /, **params: Any) -> Query:
        """The answer, after the steps that it needs."""
        steps = {step: select for select, step in self._steps.items()}
        query = Query.of(self.dialect, steps, self.render(template, **params))
        query.values = [value for step in query.steps for value in self._bound.get(step, ())]
        return query
