"""Steps as one SELECT, for small questions that must write nothing."""

from typing import Any

from sqlrec.dialects import Dialect, Sql
from sqlrec.execution.steps import Steps


class Inline(Steps):
    def __init__(self, dialect: Dialect) -> None:
        super().__init__(dialect)
        #: Each step's name, by its SELECT. One that is asked for twice runs once.
        self._steps: dict[Sql, Sql] = {}

    def add_table(self, name: str, select: Sql) -> Sql:
        # The prefix keeps a step from hiding one of the user's tables, or a CTE inside another step.
        if select not in self._steps:
            self._steps[select] = Sql(f"step_{self.unique_name(name)}")
        return self._steps[select]

    def select(self, template: str, /, **params: Any) -> Sql:
        """The steps so far, followed by one that gives the answer."""
        return self.render(
            "operators/inline", steps=list(self._steps.items()), answer=self.render(template, **params)
        )
