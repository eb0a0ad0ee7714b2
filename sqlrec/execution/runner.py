"""Run steps in an engine's scratch space: time them, show progress, and name the one that fails."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from sqlrec.dialects import Sql
from sqlrec.errors import EngineError
from sqlrec.execution.derived import Derivation, Derived, derivation_of
from sqlrec.execution.engine import Engine
from sqlrec.execution.product import Credits, Product, RightSide, SparseMatrix, TopK
from sqlrec.execution.progress import Progress, progress_bar
from sqlrec.execution.steps import Steps
from sqlrec.execution.timing import timed
from sqlrec.relations import Relation, Statement
from sqlrec.rows import Rows

if TYPE_CHECKING:
    from numpy.typing import NDArray


class Runner(Steps):
    has_data = True

    def __init__(self, engine: Engine, progress: Progress, sql_only: bool) -> None:
        super().__init__(engine.dialect)
        self.engine = engine
        self.can = engine.can
        self.progress = progress
        self.planner = engine.planner(sql_only)
        self._made: list[Relation] = []

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        label = " / ".join((*self.path, name))
        self.progress.start(label)
        try:
            with timed(label):
                yield
        except EngineError as error:
            raise EngineError(f'Step "{label}" failed. {error}') from error

    def add_table(self, name: str, select: Statement) -> Relation:
        with self.step(name):
            return self._keep(self.engine.create_scratch(self.unique_name(name), select))

    def top_k(self, name: str, product: Product, top_k: TopK, title: str = "") -> Relation:
        with self.step(name):
            plan = self.planner.choose(product)
            if plan:
                return self._keep(plan(self.unique_name(name), product, top_k, self.progress))
        return super().top_k(name, product, top_k)

    def added_up(self, name: str, parts: Sequence[SparseMatrix]) -> Relation:
        if plan := self.planner.choose_adding():
            with self.step(name):
                return self._keep(plan(self.unique_name(name), parts))
        return super().added_up(name, parts)

    def totals(
        self, left: Relation, rights: Sequence[RightSide], pairs: Relation
    ) -> dict[str, "NDArray[Any]"]:
        if plan := self.planner.choose_totals():
            with self.step("totals"):
                return plan(left, rights, pairs)
        return super().totals(left, rights, pairs)

    def finds_causes(self) -> bool:
        return self.planner.finds_causes()

    def largest_causes(self, name: str, credits: Credits, pairs: Relation) -> Relation:
        with self.step(name):
            return self._keep(self.planner.largest_causes(self.unique_name(name), credits, pairs))

    def derived(
        self, name: str, template: str, tables: dict[str, Relation], /, key: str, **params: Any
    ) -> Relation:
        derivation = Derivation(self.dialect, template, tables, Sql(key), params)
        if self.can.derived_steps:
            return Derived(derivation.select(), derivation)
        table = self.add_table(name, derivation.select())
        self.free(derivation.rows)
        return table

    def distinct(
        self, name: str, template: str, keys: tuple[str, str], most: int | None, **params: Any
    ) -> Relation:
        if plan := self.planner.choose_distinct(most):
            with self.step(name):
                pairs = self.view(name, template, distinct=False, **params)
                return self._keep(plan(self.unique_name(name), pairs, *keys))
        return super().distinct(name, template, keys, most, **params)

    def rows(self, template: str, /, **params: Any) -> Rows:
        with self.step(template.rpartition("/")[2]):
            return self.engine.fetch(template, **params)

    def arrays(self, template: str, /, **params: Any) -> dict[str, "NDArray[Any]"]:
        with self.step(template.rpartition("/")[2]):
            return self.engine.library_input(self.render(template, **params))

    def upload(self, name: str, arrays: Mapping[str, "NDArray[Any]"]) -> Relation:
        with self.step(name):
            return self._keep(self.engine.upload(self.unique_name(name), arrays))

    def threads(self) -> int:
        return self.engine.threads()

    def shares_for(self, size: Callable[[], float]) -> int:
        return self.engine.shares_for(size)

    def _keep(self, relation: Relation) -> Relation:
        self._made.append(relation)
        return relation

    def holds(self, relation: Relation) -> bool:
        return relation in self._made

    def free(self, relation: Relation) -> None:
        if derivation := derivation_of(relation):
            self.free(derivation.rows)
        elif relation in self._made:
            self._made.remove(relation)
            self.engine.drop_scratch(relation)

    @contextmanager
    def temporary(self) -> Iterator[None]:
        before = set(self._made)
        yield
        for relation in [relation for relation in self._made if relation not in before]:
            self.free(relation)


@contextmanager
def running(engine: Engine, *, progress: bool = False, sql_only: bool = False) -> Iterator[Runner]:
    """A runner, whose tables last until the end of the block."""
    with engine.scratch_space(), progress_bar(progress) as bar:
        yield Runner(engine, bar, sql_only)
