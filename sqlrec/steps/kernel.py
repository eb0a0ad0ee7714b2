"""The top-k product as loops for numba. It mirrors sql/operators/product.sql and cut.sql, and knows no model.

An empty array stands for an option that is not used, so that one compiled version serves every call.
Indexes are unsigned, which spares numba's check for negative ones.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numba
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
#: Where each row starts, its columns, and their weights.
Matrix = tuple[Array, Array, Array]
Function = TypeVar("Function", bound=Callable[..., Any])

SPLIT = 134217729.0
# Rounding leaves the low 27 bits of a score empty, and the tie-break goes there.
LOW_BITS = (1 << 27) - 1


def compiled(function: Function) -> Function:
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy"}
    try:
        return numba.njit(cache=True, **options)(function)  # type: ignore[no-any-return]
    except RuntimeError:
        # Neither the install folder nor the user's cache can be written to.
        return numba.njit(**options)(function)  # type: ignore[no-any-return]


@compiled
def group_by_row(
    rows: Array, cols: Array, weights: Array, starts: Array, out_cols: Array, out_weights: Array
) -> None:
    """A counting sort. `starts` comes in as zeros, two longer than the number of rows."""
    for entry in range(len(rows)):
        starts[rows[entry] + 2] += 1
    for row in range(2, len(starts)):
        starts[row] += starts[row - 1]
    for entry in range(len(rows)):
        place = starts[rows[entry] + 1]
        starts[rows[entry] + 1] += 1
        out_cols[place] = cols[entry]
        if len(weights):
            out_weights[place] = weights[entry]


@compiled
def count_terms(left: Matrix, right: Matrix, terms: Array) -> None:
    starts, vias, _ = left
    right_starts = right[0]
    for row in range(len(terms)):
        for entry in range(starts[row], starts[row + 1]):
            terms[row] += right_starts[vias[entry] + 1] - right_starts[vias[entry]]


@compiled
def top_k(
    first: int,
    terms: Array,
    left: Matrix,
    right: Matrix,
    given: Array,
    reduction: tuple[bool, float, int],
    pairs: tuple[Matrix, Matrix, bool],
    columns: tuple[Array, Array, Array, Array],
    limits: tuple[int, int],
    work: tuple[Array, Array, Array, Array, Array, Array],
    out: tuple[Array, Array, Array, Array],
) -> int:
    """Write the best columns of len(terms) rows from `first` to `out`, and return how many there are.

    `given` holds the rows' totals, where a matrix library has already worked them out.
    """
    starts, vias, left_weights = left
    right_starts, cols, right_weights = right
    use_max, grid, min_count = reduction
    (excluded_starts, excluded, _), (only_starts, only, _), not_self = pairs
    as_row, as_col, boosts, categories = columns
    k, per_category = limits
    sums, counts, touched, totals, heap, in_category = work
    out_rows, out_cols, out_ranks, out_scores = out
    width = len(sums)
    weighted = len(left_weights) > 0 or len(right_weights) > 0 or len(given) > 0 or use_max
    counting = not weighted or min_count > 1
    room = width if per_category else k
    written = 0

    for offset in range(len(terms)):
        if terms[offset] == 0:
            continue
        row = first + offset
        # Past this, visiting every column is cheaper than noting which were touched.
        full = terms[offset] >= width or len(given) > 0
        found = np.uint64(0)
        if len(given):
            for place in range(width):
                sums[place] = given[offset, place]
        else:
            for entry in range(starts[row], starts[row + 1]):
                via = vias[entry]
                low, high = np.uint64(right_starts[via]), np.uint64(right_starts[via + 1])
                if counting and (full or weighted):
                    for at in range(low, high):
                        counts[cols[at]] += 1
                elif counting:
                    for at in range(low, high):
                        col = cols[at]
                        touched[found] = col
                        found += np.uint64(counts[col] == 0)
                        counts[col] += 1
                if weighted:
                    weight = left_weights[entry] if len(left_weights) else 1.0
                    for at in range(low, high):
                        col = cols[at]
                        term = weight * right_weights[at] if len(right_weights) else weight
                        before = sums[col]
                        if not full:
                            touched[found] = col
                            found += np.uint64(before == 0)
                        sums[col] = max(before, term) if use_max else before + ((term + grid) - grid)

        if len(excluded_starts):
            for entry in range(excluded_starts[row], excluded_starts[row + 1]):
                sums[excluded[entry]] = 0
                counts[excluded[entry]] = 0
        if not_self and row < width:
            sums[row] = 0
            counts[row] = 0

        reached = width if full else np.int64(found)
        listed = len(only_starts) > 0
        size = 0
        floor = 0.0
        row_divisor = as_row[row] if len(as_row) else 0.0
        for visit in range(only_starts[row + 1] - only_starts[row] if listed else reached):
            col = only[only_starts[row] + visit] if listed else np.uint32(visit) if full else touched[visit]
            if weighted:
                total = sums[col]
                sums[col] = 0
            else:
                total = np.float64(counts[col])
            if counting:
                if counts[col] < min_count:
                    total = 0.0
                counts[col] = 0
            if len(boosts):
                total *= boosts[col]
            divisor = row_divisor + as_col[col] if len(as_col) else 1.0
            if total <= floor * divisor:
                continue
            merit = total / divisor
            merit = merit * SPLIT - (merit * SPLIT - merit)
            totals[col] = total if len(as_col) else merit
            key = np.float64(merit).view(np.int64) | (LOW_BITS - np.int64(col))
            if size < room:
                heap[size] = key
                size += 1
                if size < room:
                    continue
                for parent in range(size // 2 - 1, -1, -1):
                    _sift(heap, size, parent, heap[parent])
            elif key > heap[0]:
                _sift(heap, size, 0, key)
            # A little under the k-th score, since a total just below it may round up to a tie.
            floor = np.int64(heap[0] & ~LOW_BITS).view(np.float64) * (1 - 1e-7)
        if listed:
            for visit in range(reached):
                col = np.uint32(visit) if full else touched[visit]
                sums[col] = 0
                counts[col] = 0

        if size < room:
            for parent in range(size // 2 - 1, -1, -1):
                _sift(heap, size, parent, heap[parent])
        for last in range(size - 1, 0, -1):
            least = heap[0]
            _sift(heap, last, 0, heap[last])
            heap[last] = least

        rank = 0
        for place in range(size):
            best = LOW_BITS - (heap[place] & LOW_BITS)
            if per_category and categories[best]:
                if in_category[categories[best]] == per_category:
                    continue
                in_category[categories[best]] += 1
            rank += 1
            out_rows[written], out_cols[written] = row, best
            out_ranks[written], out_scores[written] = rank, totals[best]
            written += 1
            if rank == k:
                break
        if per_category:
            for place in range(written - rank, written):
                in_category[categories[out_cols[place]]] = 0
    return written


@compiled
def _sift(heap: Array, size: int, place: int, key: Any) -> None:
    """Put `key` at `place` in a heap whose least key is first, and move it down to where it belongs."""
    while True:
        child = 2 * place + 1
        if child >= size:
            break
        if child + 1 < size:
            child += heap[np.uint64(child + 1)] < heap[np.uint64(child)]
        if heap[np.uint64(child)] >= key:
            break
        heap[np.uint64(place)] = heap[np.uint64(child)]
        place = child
    heap[np.uint64(place)] = key
