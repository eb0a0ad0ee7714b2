"""How an engine runs the steps that can have a plan of their own. Every plan gives the same rows."""

from collections.abc import Callable, Sequence
from typing import Any

from sqlrec.execution.product import Credits, Product, RightSide, SparseMatrix, TopK
from sqlrec.execution.progress import Progress
from sqlrec.relations import Relation

#: Makes the scratch table of that name.
Plan = Callable[[str, Product, TopK, Progress], Relation]


class Planner:
    """This one always runs the portable template. An engine's own is in its folder."""

    def __init__(self, plan: Plan | None = None) -> None:
        self._plan = plan
        #: The plans that have been chosen, such as "compiled".
        self.used: set[str] = set()

    def choose(self, product: Product) -> Plan | None:
        """A plan, or None where the template is best run as one statement."""
        return self._plan

    def choose_distinct(self, most: int | None) -> Callable[[str, Relation, str, str], Relation] | None:
        """A plan for up to `most` pairs, or None for the template."""
        return None

    def choose_adding(self) -> Callable[[str, Sequence[SparseMatrix]], Relation] | None:
        """A plan for `Steps.added_up`, or None for the template."""
        return None

    def choose_totals(self) -> Callable[[Relation, Sequence[RightSide], Relation], dict[str, Any]] | None:
        """A plan for `Steps.totals`, or None for the template."""
        return None

    def finds_causes(self) -> bool:
        """Whether `largest_causes` works. It has no portable template, since each model's contributions are one."""
        return False

    def largest_causes(self, name: str, credits: Credits, pairs: Relation) -> Relation:
        raise NotImplementedError
