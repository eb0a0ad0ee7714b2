"""The top-k product for one row at a time, in DuckDB's kernel, with the right side kept as arrays."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from sqlrec.engines.duckdb import kernel, matrices
from sqlrec.engines.duckdb.kernel import Array, Matrix
from sqlrec.engines.resident.tables import Unsupported
from sqlrec.execution.jit import jit
from sqlrec.execution.product import Product, TopK

Row = Sequence[Any]
#: The boosts and the categories, by column.
Allowed = tuple[Array, Array]

_NONE = np.empty(0)
_NO_PAIRS = (np.empty(0, np.int64), np.empty(0, np.uint32), _NONE)
_NO_TOTALS = np.empty((0, 0))
ALL_ALLOWED = (_NONE, np.empty(0, np.int64))


@jit
def _select(inner_keys: Array, right: Matrix, wanted: Array, found: Array, found_inner_keys: Array) -> int:
    """Put in `found` the entries of these rows that are in a `wanted` column. Returns how many there are."""
    starts, cols, _ = right
    size = 0
    for inner_key in inner_keys:
        for entry in range(starts[inner_key], starts[inner_key + 1]):
            found[size], found_inner_keys[size] = entry, inner_key
            size += wanted[cols[entry]]
    return size


@jit
def _within(found: Array, column: int, beyond: int) -> Matrix:
    """One row of a matrix: the keys in that column of `found` that are below `beyond`, and any weights after them."""
    keys, weights = np.empty(len(found), np.uint32), np.empty(len(found))
    weighted, size = found.shape[1] > column + 1, 0
    for entry in found:
        if entry[column] < beyond:
            keys[size], weights[size] = entry[column], entry[-1]
            size += 1
    return np.array([0, size]), keys[:size], weights[: size if weighted else 0]


@jit
def _terms(found: Array, inner_keys: Array, sizes: Array) -> Array:
    """How many terms these inner keys have, or -1 if the entries are of several rows."""
    is_one_row = (found[:, 0] == found[0, 0]).all()
    return np.array([sizes[inner_keys].sum() if is_one_row else -1])


class RightSide:
    def __init__(self, inner_keys: Array, keys: Array, weights: Array | None = None) -> None:
        rows, cols = (each.astype(np.int32, copy=False).view(np.uint32) for each in (inner_keys, keys))
        self.matrix = matrices.grouped(rows, cols, _NONE if weights is None else weights.astype(np.float64))
        self.sizes = np.diff(self.matrix[0])
        self.height, self.width = len(self.sizes), max(matrices.beyond(cols), 1)
        width = self.width
        self._sums, self._counts, self._wanted = (
            np.zeros(width),
            np.zeros(width, np.int32),
            np.zeros(width, bool),
        )
        self._sorting = (np.empty(width + 1, np.int64), np.empty(width + 1), np.empty(width, np.int64))
        self._totals, self._own_row = np.empty(width), np.empty(1, np.uint32)
        whole = np.empty((3, width), np.int32)
        self._out = (whole[0], whole[1], whole[2], np.empty(width))

    def allowed(self, keys: Array, boosts: Array, categories: Array, boosted: bool) -> Allowed:
        if not np.isfinite(boosts).all():
            raise Unsupported("a boost is not finite")
        spread = matrices.by_key(keys, boosts if boosted else 1.0, self.width, 0.0)
        return spread, matrices.by_key(keys, categories, self.width, 0)

    def narrowed(self, inner_keys: Array, keys: Array) -> list[Row]:
        """As sql/resident/narrowed.sql."""
        rows, cols = np.unique(_within(inner_keys, 0, self.height)[1]), _within(keys, 0, self.width)[1]
        found, found_rows = np.empty((2, self.sizes[rows].sum() + 1), np.int64)
        self._wanted[cols] = True
        size = _select(rows, self.matrix, self._wanted, found, found_rows)
        self._wanted[cols] = False
        columns = [found_rows[:size], *(values[found[:size]] for values in self.matrix[1:] if len(values))]
        return list(zip(*(column.tolist() for column in columns), strict=True))

    def best(
        self, job: "Job", found: Array, excluded: Array | None, only: Array | None, allowed: Allowed
    ) -> Iterable[Row]:
        """(row, col, rank, score), for the entries (row, inner key, weight) of one row."""
        product, top_k, left = job.product, job.top_k, _within(found, 1, self.height)
        if not len(left[1]):
            return []
        row, terms = int(found[0, 0]), _terms(found, left[1], self.sizes)
        if terms[0] < 0:
            raise Unsupported("a product has several rows")
        if top_k.not_self:
            # The kernel's own rule is for the row that it calls 0.
            excluded = np.array([[row]], float) if excluded is None else np.vstack([excluded, [row]])
        left_out = _NO_PAIRS if excluded is None else _within(excluded, 0, self.width)
        listed = _NO_PAIRS if only is None else _within(only, 0, self.width)
        as_row = job.as_row[row : row + 1]
        if top_k.divisors and not len(as_row):
            return []
        in_category = np.zeros(matrices.beyond(allowed[1]) if top_k.per_category else 0, np.int64)
        totals = self._totals if top_k.divisors else _NONE
        size = kernel.top_k(
            0,
            terms,
            left,
            self.matrix,
            _NO_TOTALS,
            (product.reduce == "max", job.grid, product.min_count),
            (left_out, listed, False),
            (as_row, job.as_col, *allowed),
            (min(top_k.number or self.width, self.width), top_k.per_category or 0),
            (self._sums, self._counts, *self._sorting, totals, in_category, self._own_row),
            self._out,
        )
        return zip([row] * size, *[column[:size].tolist() for column in self._out[1:]], strict=True)


class Job:
    """What one product needs beside its right side, and is the same for every row."""

    def __init__(
        self, product: Product, top_k: TopK, width: int, largest: float, divisors: Sequence[Array]
    ) -> None:
        self.product, self.top_k, self.grid = product, top_k, 65536 * float(largest)
        self.as_row = as_col = _NONE
        if divisors:
            keys, as_row, as_col = divisors
            self.as_row, as_col = (
                matrices.by_key(keys, as_row, 0, np.inf),
                matrices.by_key(keys, as_col, width, np.inf),
            )
        self.as_col = matrices.paged(as_col)
