"""What a plan gets from the engine: fixed steps once, as tables or arrays, and the steps that SQLite cannot run."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import partial
from typing import Any, TypeVar

import numpy as np

from sqlrec.dialects import Sql
from sqlrec.engines.duckdb.engine import DuckDB, translated_errors
from sqlrec.engines.duckdb.kernel import Array
from sqlrec.engines.resident.product import RightSide, Row
from sqlrec.engines.resident.tables import VALUES_PER_INSERT, Tables, Unsupported
from sqlrec.engines.resident.trace import Step, Trace, bound
from sqlrec.execution.engine import Engine
from sqlrec.execution.product import SparseMatrix
from sqlrec.relations import Relation, Statement, Subquery

T = TypeVar("T")
Values = Mapping[str, Any]

MOST_ROWS_COPIED = 20_000_000
MOST_ENTRIES = 200_000_000
# How many results are kept of steps that the engine runs, such as a filter with a parameter.
RESULTS_KEPT = 64


class Fetcher:
    def __init__(
        self,
        engine: Engine,
        trace: Trace,
        tables: Tables,
        reading: Callable[..., AbstractContextManager[None]],
    ) -> None:
        """`reading` is entered for each use of the engine."""
        self._engine, self._trace, self._tables, self._reading = engine, trace, tables, reading
        #: Steps whose rows change at any time. Those that read one run in the engine, for each question.
        self.volatile: set[Relation] = set()
        #: By the step's name, and the form that its rows are kept in.
        self._kept: dict[tuple[Relation, Hashable], Any] = {}
        self._results: dict[tuple[Relation, Hashable], Any] = {}
        self._selects: dict[Hashable, Statement] = {}

    def changed(self, relation: Relation | None = None) -> None:
        """Let go of all that was worked out from it, or of everything."""
        for kept in (self._kept, self._results):
            for key in [key for key in kept if not relation or relation in self._trace.steps[key[0]].lineage]:
                del kept[key]

    def keep(self, step: Step, form: Hashable, make: Callable[[], T]) -> T:
        if (key := (step.name, form)) not in self._kept:
            self._kept[key] = make()
        kept: T = self._kept[key]
        return kept

    def keep_for(self, step: Step, form: Hashable, make: Callable[[], T]) -> T:
        """As `keep`, for a step that depends on the question. The `form` says on what."""
        key = (step.name, form)
        found: T = self._results.pop(key) if key in self._results else make()
        if not step.lineage & self.volatile:
            self._results[key] = found
            if len(self._results) > RESULTS_KEPT:
                del self._results[next(iter(self._results))]
        return found

    def types(self, step: Step) -> dict[str, str]:
        with self._reading():
            return self._engine.columns(Subquery(self._select(step, None, "resident/columns", columns={})))

    def rows(self, step: Step, types: Mapping[str, str], values: Values) -> Sequence[Row]:
        with self._reading(reads_model=not all(read.name in self.volatile for read in step.reads)):
            return self._engine.rows(
                self._select(step, values, "resident/columns", columns=_times(types))
            ).values

    def arrays(self, relation: Relation, columns: Sequence[str], values: Values | None = None) -> list[Array]:
        named = [(Sql(f"column_{number}"), Sql(column)) for number, column in enumerate(columns)]
        select = self._select(self._trace.stored(relation), values, "operators/columns", columns=named)
        with self._reading():
            if values is None:
                return list(self._engine.arrays(select).values())
            return list(np.array(self._engine.rows(select).values, float).reshape(-1, len(columns)).T)

    def copy(self, step: Step) -> None:
        """Have the step's rows in SQLite."""
        if (step.name, "copy") not in self._kept:
            self._kept[step.name, "copy"] = self._copy(step)

    def _copy(self, step: Step) -> int:
        types = self.types(step)
        with self._reading():
            rows, *counts = self._counts(step, types, MOST_ROWS_COPIED)
            self._tables.create(step.name, types, rows)
            # Most columns of most events are empty.
            filled = {name: types[name] for name, count in zip(types, counts, strict=True) if count} or types
            select = self._select(step, None, "resident/columns", columns=_times(filled))
            self._tables.fill(
                step.name, list(filled), self._batches(select, VALUES_PER_INSERT // len(filled))
            )
        return rows

    def right(self, side: SparseMatrix) -> RightSide:
        return self.later_right(side)()

    def later_right(self, side: SparseMatrix) -> Callable[[], RightSide]:
        """`right`, with all that it can do beforehand done."""
        step = self._trace.stored(side.relation)

        def fetch() -> RightSide:
            with self._reading():
                self._counts(step, [], MOST_ENTRIES)
            return RightSide(
                *self.arrays(
                    side.relation, [name for name in (side.inner_key, side.key, side.weight) if name]
                )
            )

        return partial(self.keep, step, repr(side), fetch)

    def _select(self, step: Step, values: Values | None, template: str, **params: Any) -> Statement:
        if (key := (step.name, template, repr(params), values is None)) not in self._selects:
            self._selects[key] = self._trace.for_engine(step, template, is_bound=values is not None, **params)
        return self._selects[key] if values is None else bound(self._selects[key], step, values)

    def _counts(self, step: Step, columns: Iterable[str], most: int) -> tuple[int, ...]:
        counts = self._engine.rows(self._select(step, None, "resident/counts", columns=list(columns))).values[
            0
        ]
        if counts[0] > most:
            raise Unsupported(f"{step.name} has {counts[0]:,} rows")
        return counts

    def _batches(self, select: Statement, size: int) -> Iterator[Sequence[Row]]:
        """A few rows at a time, since as Python objects they take ten times the room."""
        if isinstance(self._engine, DuckDB):
            with translated_errors():
                yield from iter(partial(self._engine.connection.execute(select).fetchmany, size), [])
        else:
            rows = self._engine.rows(select).values
            yield from (rows[first : first + size] for first in range(0, len(rows), size))


def _times(types: Mapping[str, str]) -> dict[str, bool]:
    return {name: kind.lower().startswith("timestamp") for name, kind in types.items()}
