"""Relations as the arrays that the kernel reads."""

import itertools
import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from sqlrec.dialects import Sql
from sqlrec.engines.duckdb import kernel
from sqlrec.engines.duckdb.engine import DuckDB
from sqlrec.engines.duckdb.kernel import PAGE, Array, Matrix, Pages
from sqlrec.engines.duckdb.limited import LimitedDuckDB
from sqlrec.engines.duckdb.pieces import Pieces, share
from sqlrec.execution.derived import derivation_of
from sqlrec.execution.product import SparseMatrix
from sqlrec.execution.threads import in_order
from sqlrec.relations import Relation, Subquery

ENTRIES_PER_RANGE = 1_500_000
# Each range joins the view's other tables anew.
MOST_RANGES = 24
ROWS_WORTH_A_STATEMENT = 250_000
BYTES_TO_KEEP = 200_000_000
NO_ENTRIES: Matrix = np.zeros(1, np.int64), np.empty(0, np.uint32), np.empty(0)


def columns(engine: DuckDB, relation: Relation, aside: bool = False, /, **named: str) -> dict[str, Array]:
    pairs = [(Sql(name), Sql(value)) for name, value in named.items()]
    select = engine.render("operators/columns", relation=relation, columns=pairs)
    return engine.arrays_aside(select) if aside else engine.arrays(select)


def entries(engine: DuckDB, side: SparseMatrix, aside: bool = False) -> tuple[Array, Array, Array]:
    """The keys, inner keys and weights, in any order."""
    weight = {"w": side.weight} if side.weight else {}
    found = columns(engine, side.relation, aside, k=side.key, v=side.inner_key, **weight)
    weights = found["w"].astype(np.float64, copy=False) if side.weight else np.empty(0)
    return as_keys(found["k"]), as_keys(found["v"]), weights


def as_keys(numbers: Array) -> Array:
    return numbers.astype(np.int32, copy=False).view(np.uint32)


def grouped(rows: Array, cols: Array, weights: Array) -> Matrix:
    starts = np.zeros(beyond(rows) + 1, np.int64)
    if kernel.count_rows(rows, starts):
        return starts, cols, weights
    matrix = (starts, np.empty_like(cols), np.empty_like(weights))
    kernel.group_by_row(rows, cols, weights, starts.copy(), matrix[1], matrix[2])
    return matrix


def with_columns(
    engine: DuckDB, side: SparseMatrix, *names: str, aside: bool = False
) -> tuple[Array, Array, dict[str, Array]]:
    """Where each row starts, its inner keys, and the columns `names` in the same order."""
    found = columns(
        engine, side.relation, aside, k=side.key, v=side.inner_key, **{name: name for name in names}
    )
    places = np.arange(len(found["k"]), dtype=np.uint32)
    starts, order, _ = grouped(as_keys(found.pop("k")), places, np.empty(0))
    if order is not places:
        found = {name: found.pop(name)[order] for name in list(found)}
    return starts, as_keys(found.pop("v")), found


class Matrices:
    """Fetches sides with their keys as rows, and keeps the latest, since the next product often has one of them."""

    def __init__(self, engine: LimitedDuckDB) -> None:
        self.engine = engine
        self._kept: dict[SparseMatrix, Matrix] = {}
        self._at_once: int | None = None

    @contextmanager
    def holding(self, pieces: Pieces, *wanted: SparseMatrix) -> Iterator[None]:
        """Make room for a product's arrays. The sides that it has `wanted` stay, whatever their size."""
        size = 0
        for side in reversed(list(self._kept)):
            size += sum(array.nbytes for array in self._kept[side])
            if size > BYTES_TO_KEEP and side not in wanted:
                del self._kept[side]
        self._at_once = pieces.at_once
        with self.engine.memory_set_aside(pieces.memory):
            try:
                yield
            finally:
                if self.engine.is_limited:
                    self._kept.clear()

    def entries(self, side: SparseMatrix) -> int | None:
        """How many a side has, if it is at hand."""
        kept = self._kept.get(side) or self._kept.get(side.transposed())
        return len(kept[1]) if kept else None

    def of(self, side: SparseMatrix) -> Matrix:
        if self._at_once:
            return self.anew(side)
        # The latest comes last.
        self._kept[side] = self._kept.pop(side) if side in self._kept else self.anew(side)
        return self._kept[side]

    def anew(self, side: SparseMatrix) -> Matrix:
        """A side that is not worth keeping."""
        engine = self.engine
        if self._at_once:
            return _in_shares(engine, side, self._at_once)
        if other := self._kept.get(side.transposed()):
            starts, cols, weights = other
            return grouped(
                cols, np.repeat(np.arange(len(starts) - 1, dtype=np.uint32), np.diff(starts)), weights
            )
        derivation = derivation_of(side.relation)
        if derivation and derivation.key == side.key:
            return _in_ranges(engine, side, derivation.rows)
        return grouped(*entries(engine, side))


def _in_shares(engine: DuckDB, side: SparseMatrix, at_once: int) -> Matrix:
    """Count each row's entries first, so that each share can go straight to its place."""
    sizes = engine.arrays(engine.render("duckdb/row_sizes", matrix=side))
    starts = np.cumsum(by_key(sizes["row_key"] + 1, sizes["entries"], 1, 0))
    cols, weights = np.empty(starts[-1], np.uint32), np.empty(starts[-1] if side.weight else 0)
    places, parts = starts.copy(), math.ceil(len(cols) / at_once)
    for part in range(parts):
        # By both keys, since the side may itself be a share of either.
        some = share(engine, side.relation, f"{side.key} + {side.inner_key}", part, parts)
        kernel.group_by_row(*entries(engine, replace(side, relation=some)), places, cols, weights)
    return starts, cols, weights


def _in_ranges(engine: DuckDB, side: SparseMatrix, stored: Relation) -> Matrix:
    """A side that is `stored` in the order of its keys comes a range at a time, on every thread."""
    relation = side.relation
    most, height = engine.fetch("duckdb/extent", relation=stored, key=side.key).values[0]
    starts, cols = np.zeros(height + 1, np.int64), np.empty(most, np.uint32)
    weights = np.empty(most if side.weight else 0)
    edges = np.unique(
        np.linspace(0, height, min(most // ENTRIES_PER_RANGE + 2, MOST_RANGES) + 1).astype(int)
    ).tolist()

    def one(keys: tuple[int, int]) -> tuple[int, Matrix]:
        first, last = keys
        some = engine.render("duckdb/key_range", relation=relation, key=side.key, first=first, last=last)
        rows, *rest = entries(engine, replace(side, relation=Subquery(some)), aside=True)
        return first, padded(grouped(rows - np.uint32(first), *rest), last - first)

    size = 0
    for first, (own_starts, own_cols, own_weights) in in_order(
        one, itertools.pairwise(edges), engine.threads()
    ):
        starts[first : first + len(own_starts)] = own_starts + size
        cols[size : size + len(own_cols)] = own_cols
        weights[size : size + len(own_weights)] = own_weights
        size += len(own_cols)
    return starts, cols[:size], weights[:size]


def append(engine: DuckDB, relation: Relation, parts: Iterable[dict[str, Array]]) -> None:
    """Add the rows of `parts` to a table. Each statement takes 3 ms, so small parts go in together."""
    waiting: list[dict[str, Array]] = []
    rows = 0
    for part in itertools.chain(parts, [None]):
        if part:
            waiting.append(part)
            rows += len(next(iter(part.values())))
        if rows >= (ROWS_WORTH_A_STATEMENT if part else 1):
            engine.append_arrays(relation, _joined(waiting))
            waiting, rows = [], 0
        # Free this part before the next one is made.
        del part


def _joined(parts: list[dict[str, Array]]) -> dict[str, Array]:
    if len(parts) == 1:
        return parts[0]
    return {name: np.concatenate([each[name] for each in parts]) for name in parts[0]}


def beyond(keys: Array) -> int:
    return int(keys.max()) + 1 if len(keys) else 0


def padded(matrix: Matrix, rows: int) -> Matrix:
    starts, cols, weights = matrix
    if len(starts) > rows:
        return matrix
    return np.append(starts, np.full(rows + 1 - len(starts), starts[-1])), cols, weights


def ranges(cost: Array) -> list[tuple[int, int]]:
    """Split the rows into ranges that each `cost` about 1."""
    edges = np.flatnonzero(np.diff(np.cumsum(cost).astype(np.int64))) + 1
    return list(itertools.pairwise([0, *edges.tolist(), len(cost)]))


def by_key(keys: Array, values: Any, size: int, missing: float) -> Array:
    spread = np.full(max(size, beyond(keys)), missing)
    spread[keys] = values
    return spread


def paged(values: Array) -> Pages:
    """Columns are numbered by popularity, so most pages repeat the one before, and the rest stay in the cache."""
    pages = np.pad(values, (0, -len(values) % PAGE)).reshape(-1, PAGE)
    is_new = np.ones(len(pages), bool)
    is_new[1:] = (pages[1:] != pages[:-1]).any(axis=1)
    return ((np.cumsum(is_new) - 1) * PAGE).astype(np.uint32), pages[is_new].ravel()


def dense(matrix: Matrix, first: int, last: int, width: int) -> Array:
    from scipy.sparse import csr_array

    starts, cols, weights = matrix
    entries = slice(starts[first], starts[last])
    rows = csr_array(
        (weights[entries], cols[entries], starts[first : last + 1] - starts[first]), (last - first, width)
    )
    return rows.toarray()  # type: ignore[no-any-return]
