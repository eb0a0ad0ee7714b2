"""Relations as the arrays that the kernel reads."""

import itertools
from dataclasses import replace
from typing import Any

import numpy as np

from sqlrec.dialects import Sql
from sqlrec.engines.duckdb import kernel
from sqlrec.engines.duckdb.engine import DuckDB
from sqlrec.engines.duckdb.kernel import PAGE, Array, Matrix, Pages
from sqlrec.execution.product import SparseMatrix
from sqlrec.execution.threads import in_order

ENTRIES_PER_RANGE = 1_500_000
# Each range joins the view's other tables anew.
MOST_RANGES = 24


def columns(engine: DuckDB, relation: Sql, aside: bool = False, **named: str) -> dict[str, Array]:
    pairs = [(Sql(name), Sql(value)) for name, value in named.items()]
    select = engine.render("operators/columns", relation=relation, columns=pairs)
    return engine.arrays_aside(select) if aside else engine.arrays(select)


def entries(engine: DuckDB, side: SparseMatrix, aside: bool = False) -> tuple[Array, Array, Array]:
    """The keys, inner keys and weights, in any order."""
    weight = {"w": side.weight} if side.weight else {}
    found = columns(engine, side.relation, aside, k=side.key, v=side.inner_key, **weight)
    keys, inner_keys = (found[name].astype(np.int32, copy=False).view(np.uint32) for name in "kv")
    return keys, inner_keys, found["w"].astype(np.float64, copy=False) if side.weight else np.empty(0)


def grouped(rows: Array, cols: Array, weights: Array) -> Matrix:
    starts = np.zeros(beyond(rows) + 1, np.int64)
    if kernel.count_rows(rows, starts):
        return starts, cols, weights
    matrix = (starts, np.empty_like(cols), np.empty_like(weights))
    kernel.group_by_row(rows, cols, weights, starts.copy(), matrix[1], matrix[2])
    return matrix


def stored_in_order(engine: DuckDB, relation: Sql, key: str) -> Sql | None:
    """The table that gives a derived relation its rows, if that is stored in the order of `key`."""
    derivation = engine.derivation_of(relation)
    return derivation.rows if derivation and derivation.key == key else None


def fetch(engine: DuckDB, side: SparseMatrix) -> Matrix:
    """A side with its keys as rows."""
    relation = side.relation
    if not (stored := stored_in_order(engine, relation, side.key)):
        return grouped(*entries(engine, side))

    # Stored in this order, it can come a range at a time, on every thread, and is never in memory twice.
    most, height = engine.fetch("duckdb/extent", relation=stored, key=side.key).values[0]
    starts, cols = np.zeros(height + 1, np.int64), np.empty(most, np.uint32)
    weights = np.empty(most if side.weight else 0)
    edges = np.unique(
        np.linspace(0, height, min(most // ENTRIES_PER_RANGE + 2, MOST_RANGES) + 1).astype(int)
    ).tolist()

    def one(keys: tuple[int, int]) -> tuple[int, Matrix]:
        first, last = keys
        some = engine.render("duckdb/key_range", relation=relation, key=side.key, first=first, last=last)
        rows, *rest = entries(engine, replace(side, relation=some.subquery()), aside=True)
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


def beyond(keys: Array) -> int:
    return int(keys.max()) + 1 if len(keys) else 0


def padded(matrix: Matrix, rows: int) -> Matrix:
    starts, cols, weights = matrix
    return np.pad(starts, (0, max(0, rows + 1 - len(starts))), mode="edge"), cols, weights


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
