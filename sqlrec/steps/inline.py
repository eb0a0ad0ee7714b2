"""Steps as one SELECT, for small questions that must write nothing."""

from typing import Any

from sqlrec.dialects import Dialect, Sql
from sqlrec.steps.base import Steps


class Inline(Steps):
    def __init__(self, dialect: Dialect) -> None:
        super().__init__(dialect)
        self._steps: list[tuple[Sql, Sql]] = []

    def add_table(self, name: str, select: Sql) -> Sql:
        # The prefix keeps a step from hiding one of the user's tables, or a CTE inside another step.
        relation = Sql(f"step_{self.unique_name(name)}")
        self._steps.append((relation, select))
        return relation

    def select(self, template: str, /, **params: Any) -> Sql:
        """The steps so far, followed by one that gives the answer."""
        return self.render("operators/inline", steps=self._steps, answer=self.render(template, **params))
