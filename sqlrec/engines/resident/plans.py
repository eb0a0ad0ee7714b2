"""Turn a traced question into a plan, and run it."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import TypeVar

import apsw
import numpy as np

from sqlrec.dialects import Sql
from sqlrec.engines.duckdb.kernel import Array
from sqlrec.engines.resident.fetching import Fetcher, Values
from sqlrec.engines.resident.product import ALL_ALLOWED, Allowed, Job, Row
from sqlrec.engines.resident.tables import Tables, Unsupported, insert, statement
from sqlrec.engines.resident.trace import Step, Trace
from sqlrec.execution.engine import Engine
from sqlrec.execution.product import Product, SparseMatrix, TopK
from sqlrec.relations import Relation, Subquery
from sqlrec.rows import Rows

T = TypeVar("T")
#: Makes a step's rows, for one question.
Maker = Callable[[Values], Iterable[Row]]

ALLOWED_COLUMNS = ("item_key", "boost", "coalesce(category, 0)")


@dataclass
class Plan:
    select: str = ""
    columns: list[str] = field(default_factory=list)
    #: The fixed steps that SQLite reads, and what to do for each of the others, by name and in order.
    copies: dict[Relation, Step] = field(default_factory=dict)
    actions: dict[Relation, Callable[[Values], object]] = field(default_factory=dict)
    #: Whether no one else's events change its answer.
    is_personal: bool = False


class Resident:
    """For one thread at a time. What needs the engine raises `Unsupported`, or one of `SQLITE_ERRORS`."""

    def __init__(
        self, engine: Engine, trace: Trace, reading: Callable[..., AbstractContextManager[None]]
    ) -> None:
        self._trace, self._tables = trace, Tables()
        self.fetcher = Fetcher(engine, trace, self._tables, reading)
        #: The steps that are views in SQLite, and whether each has been made.
        self._views: dict[Relation, bool] = {}

    def share(self, mirror: Relation, file: str, table: Relation, reader: Relation) -> None:
        """The step `mirror` has the rows of a growing `table` in a SQLite file. Let `reader` read them there."""
        if mirror not in self._views:
            self._tables.run_on_both("attach ? as shared", file)
            self._tables.run_on_both(f"create temp view {mirror} as select * from shared.{table}")
        way = [
            name for name in self._trace.steps[reader].lineage if mirror in self._trace.steps[name].lineage
        ]
        self._views = {name: name == mirror for name in way} | self._views

    def plan(self, answer: Relation) -> Plan:
        plan, step = Plan(), self._trace.steps[answer]
        if (columns := self._prepare(plan, step)) is None:
            raise Unsupported("SQLite cannot run the last step")
        plan.select, plan.columns = str.__str__(step.local or ""), columns
        return plan

    def run(self, plan: Plan, values: Values) -> Rows:
        for step in plan.copies.values():
            self.fetcher.copy(step)
        try:
            self._tables.begin()
            for action in plan.actions.values():
                action(values)
            return Rows(plan.columns, self._tables.connection.execute(plan.select, values).fetchall())
        finally:
            self._tables.end()

    def close(self) -> None:
        self._tables.close()
        self.fetcher.changed()

    def _add(self, plan: Plan, step: Step) -> None:
        """Make the step's rows a table that later statements of the plan can read."""
        name = step.name
        if name in plan.actions or name in plan.copies:
            return
        if name in self._views:
            for read in step.reads:
                self._add(plan, read)
            if not self._views[name]:
                self._tables.run_on_both(f"create temp view {name} as {step.local}")
                self._views[name] = True
        elif step.is_fixed:
            self.fetcher.copy(step)
            plan.copies[name] = step
        elif (product := step.product) and (top_k := step.top_k):
            columns = [top_k.row, top_k.col, "rank", "score"]
            self._insert(plan, step, dict.fromkeys(columns), self._top_k(plan, product, top_k))
        elif product and step.pairs:
            columns = [
                each for each in (product.right.inner_key, product.right.key, product.right.weight) if each
            ]
            self._insert(plan, step, dict.fromkeys(columns), self._narrowed(plan, product, step.pairs))
        elif own_columns := self._prepare(plan, step):
            # Or SQLite would index that one row anew for each join.
            self._tables.create(name, dict.fromkeys(own_columns), 1 if str(name).endswith("_asker") else None)
            fill = statement("resident/insert", table=name, select=step.local)
            plan.actions[name] = partial(self._tables.connection.execute, fill)
        else:
            types = self.fetcher.types(step)
            rows = partial(self.fetcher.rows, step, types)
            self._insert(plan, step, types, self._remembered(plan, step, "rows", rows))

    def _remembered(
        self, plan: Plan, step: Step, form: Hashable, make: Callable[[Values], T]
    ) -> Callable[[Values], T]:
        """`make`, which asks the engine, for only the first of the questions that must get the same."""
        deciders = step.deciders() or []
        is_decided = deciders and all(self._prepare(plan, each) for each in deciders)
        selects, execute = (
            [str.__str__(each.local or "") for each in deciders],
            self._tables.connection.execute,
        )

        def remembered(values: Values) -> T:
            if is_decided:
                given = [tuple(execute(select, values)) for select in selects]
            else:
                given = [values[name] for name in step.placeholders]
            return self.fetcher.keep_for(step, (form, *given), partial(make, values))

        return remembered

    def _prepare(self, plan: Plan, step: Step) -> list[str] | None:
        """Get SQLite ready for the step's SELECT and return its columns, or None if the engine must run it."""
        if step.local is None or any(read.name in self.fetcher.volatile for read in step.reads):
            return None
        try:
            for read in step.reads:
                self._add(plan, read)
            return self._tables.prepare(step.local, dict.fromkeys(step.placeholders))
        except (Unsupported, apsw.SQLError):
            # It reads a table that cannot be copied, or calls a function that only the engine has.
            return None

    def _insert(self, plan: Plan, step: Step, types: Mapping[str, str | None], make: Maker) -> None:
        self._tables.create(step.name, types)
        fill = insert(step.name, tuple(types))
        plan.actions[step.name] = lambda values: self._tables.connection.executemany(fill, make(values))

    def _reader(self, plan: Plan, relation: Relation, *columns: str | None) -> Callable[[Values], Array]:
        """A function that gives some columns of a step as a matrix, as they are for the question that is running."""
        step = self._trace.stored(relation)
        is_plain = not (
            step.is_fixed or step.product or step.name in self._views or step.name in plan.actions
        )
        if is_plain and step.local and self._prepare(plan, step):
            # No other step has read it so far, so its rows need no table.
            source: Relation = Subquery(step.local)
        else:
            self._add(plan, step)
            source = step.name
        named = [(Sql(column), Sql(column)) for column in columns if column]
        select, execute = (
            statement("operators/columns", relation=source, columns=named),
            self._tables.connection.execute,
        )
        return lambda values: np.fromiter(chain.from_iterable(execute(select, values)), float).reshape(
            -1, len(named)
        )

    def _top_k(self, plan: Plan, product: Product, top_k: TopK) -> Maker:
        fetcher, side = self.fetcher, product.left
        left = self._reader(plan, side.relation, side.key, side.inner_key, side.weight)
        excluded, only = (
            self._reader(plan, each, top_k.col) if each else None for each in (top_k.excluded, top_k.only)
        )
        allowed = self._allowed(plan, top_k, product.right)
        largest = fetcher.arrays(product.scale, ["largest"])[0][0] if product.scale else 1.0
        divisors = fetcher.arrays(top_k.divisors, ["node_key", "as_row", "as_col"]) if top_k.divisors else []
        right = fetcher.later_right(product.right)
        job = Job(product, top_k, right().width, largest, divisors)

        return lambda values: right().best(
            job,
            left(values),
            excluded(values) if excluded else None,
            only(values) if only else None,
            allowed(values),
        )

    def _allowed(self, plan: Plan, top_k: TopK, side: SparseMatrix) -> Callable[[Values], Allowed]:
        if not (relation := top_k.allowed):
            return lambda _: ALL_ALLOWED
        fetcher, step, form = self.fetcher, self._trace.stored(relation), (side, top_k.boosted)

        def spread(arrays: Sequence[Array]) -> Allowed:
            keys, boosts, categories = arrays
            return fetcher.right(side).allowed(keys.astype(int), boosts, categories, top_k.boosted)

        def fetch(values: Values | None = None) -> Allowed:
            return spread(fetcher.arrays(relation, ALLOWED_COLUMNS, values))

        if step.is_fixed:
            return lambda _: fetcher.keep(step, form, fetch)
        # A filter of the user's may pass most of the catalogue, which need not go through SQLite.
        if any(each.local is None and not each.is_fixed for each in map(self._trace.stored, step.lineage)):
            return self._remembered(plan, step, form, fetch)
        read = self._reader(plan, relation, *ALLOWED_COLUMNS)
        return lambda values: spread(list(read(values).T))

    def _narrowed(self, plan: Plan, product: Product, pairs: Relation) -> Maker:
        left = product.left
        readers = self._reader(plan, left.relation, left.inner_key), self._reader(plan, pairs, "item_key")
        return lambda values: self.fetcher.right(product.right).narrowed(*(read(values) for read in readers))
