"""The top-k product as loops for numba. It mirrors sql/operators/top_k.sql, and knows no model.

An empty array stands for an option that is not used, so that one compiled version serves every call.
Indexes are unsigned, which spares numba's check for negative ones.
"""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic
from numpy.typing import NDArray

from sqlrec.execution.jit import inlined, inner, jit

Array = NDArray[Any]
#: Where each row starts, its columns, and their weights.
Matrix = tuple[Array, Array, Array]
#: A number for each column: where each page of columns starts, and the values. Equal pages are kept once.
Pages = tuple[Array, Array]
#: as_row, as_col, boosts and categories.
Columns = tuple[Array, Pages, Array, Array]
#: What a column must pass: the least count, the rank score to beat, as_row, as_col and the boosts.
Test = tuple[int, float, float, Pages, Array]
#: Whether every column is looked at, and whether there are divisors and boosts.
Flags = tuple[bool, bool, bool]
#: The columns that passed, which become sort keys; their totals in that order; and their totals by column.
Found = tuple[Array, Array, Array]

SPLIT = 134217729.0
# Rounding leaves the low 27 bits of a score empty, and the tie-break goes there.
LOW_BITS = (1 << 27) - 1
PAGE_BITS = 8
PAGE = 1 << PAGE_BITS
# A sweep rules out this many columns at once, and pays from one term for every SWEEP columns.
RUN = 32
SWEEP = 3
# So few keys are quicker to sort than to select from.
FEW = 32
SORTED_RUN = 128
# Beyond this, a matrix is too large for the processor's cache, and it pays to ask early for all of a long row.
ENTRIES_IN_CACHE = 4_000_000
Index = np.uint64
ONE = Index(1)


def _prefetch_signature(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address, number = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address, number, number, number])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [address], kind)
        builder.call(
            hint, [builder.bitcast(builder.gep(data, [arguments[1]]), address), *map(number, (0, 3, 1))]
        )
        return context.get_dummy_value()

    return numba.void(array, numba.int64), generate


#: prefetch(array, index) asks the processor to start loading an element. Any index is safe.
prefetch: Any = intrinsic(_prefetch_signature)


@jit
def count_rows(rows: Array, starts: Array) -> bool:
    """Turn `starts`, which is zeros, into where each row starts. Returns whether the rows are in order."""
    in_order = True
    for entry in range(len(rows)):
        starts[Index(rows[entry]) + ONE] += 1
        in_order &= entry == 0 or rows[entry - 1] <= rows[entry]
    for row in range(1, len(starts)):
        starts[row] += starts[row - 1]
    return in_order


@jit
def group_by_row(
    rows: Array, cols: Array, weights: Array, places: Array, out_cols: Array, out_weights: Array
) -> None:
    """A counting sort. `places` is a copy of where each row starts."""
    last = len(rows) - 1
    for entry in range(len(rows)):
        prefetch(places, rows[min(entry + 32, last)])
        prefetch(out_cols, places[rows[min(entry + 16, last)]])
        place = Index(places[rows[entry]])
        places[rows[entry]] += 1
        out_cols[place] = cols[entry]
        if len(weights):
            out_weights[place] = weights[entry]


@jit
def count_terms(left: Matrix, sizes: Array, terms: Array) -> None:
    starts, inner_keys, _ = left
    for row in range(len(terms)):
        total = 0
        for entry in range(Index(starts[row]), Index(starts[row + 1])):
            total += sizes[inner_keys[entry]]
        terms[row] = total


@inner
def _count(row: int, left: Matrix, right: Matrix, counts: Array) -> None:
    """Count a row's terms by column."""
    starts, inner_keys, _ = left
    right_starts, cols, _ = right
    last = len(inner_keys) - 1
    for entry in range(starts[row], starts[row + 1]):
        prefetch(right_starts, inner_keys[min(entry + 12, last)])
        coming = Index(inner_keys[min(entry + 6, last)])
        ahead = right_starts[coming]
        for line in range(0, 128, 16):
            prefetch(cols, ahead + line)
        if len(cols) > ENTRIES_IN_CACHE:
            for line in range(ahead + 128, min(right_starts[coming + ONE], ahead + 1024), 16):
                prefetch(cols, line)
        inner_key = Index(inner_keys[entry])
        for at in range(Index(right_starts[inner_key]), Index(right_starts[inner_key + ONE])):
            counts[cols[at]] += 1


@inner
def _add(row: int, left: Matrix, right: Matrix, sums: Array, use_max: bool, grid: float) -> None:
    """Reduce a row's terms by column."""
    starts, inner_keys, left_weights = left
    right_starts, cols, right_weights = right
    last = len(inner_keys) - 1
    for entry in range(starts[row], starts[row + 1]):
        prefetch(right_starts, inner_keys[min(entry + 14, last)])
        ahead = right_starts[inner_keys[min(entry + 5, last)]]
        for line in range(0, 96, 16):
            prefetch(cols, ahead + line)
            prefetch(right_weights, ahead + line)
            prefetch(right_weights, ahead + line + 8)
        inner_key = Index(inner_keys[entry])
        low, high = Index(right_starts[inner_key]), Index(right_starts[inner_key + ONE])
        weight = left_weights[entry] if len(left_weights) else 1.0
        if use_max:
            for at in range(low, high):
                term = weight * right_weights[at] if len(right_weights) else weight
                sums[cols[at]] = max(sums[cols[at]], term)
        elif len(right_weights):
            for at in range(low, high):
                sums[cols[at]] += (weight * right_weights[at] + grid) - grid
        else:
            for at in range(low, high):
                sums[cols[at]] += (weight + grid) - grid


@inner
def _clear(sums: Array, counts: Array, inner_keys: Array, right: Matrix, below: int) -> None:
    """Zero the sums of the columns that `inner keys` reach with fewer than `below` terms, and all their counts."""
    starts, cols, _ = right
    for inner_key in inner_keys:
        for at in range(starts[inner_key], starts[inner_key + 1]):
            if counts[cols[at]] < below:
                sums[cols[at]] = 0
    for inner_key in inner_keys:
        for at in range(starts[inner_key], starts[inner_key + 1]):
            counts[cols[at]] = 0


@inner
def _keep_largest(keys: Array, size: Any, k: int) -> None:
    """Move the k largest of the first `size` keys to the front, with the least of them last: quickselect."""
    low, high, wanted = Index(0), Index(size - 1), Index(k - 1)
    while low < high:
        middle = low + ((high - low) >> ONE)
        a, b, c = keys[low], keys[middle], keys[high]
        pivot = max(min(a, b), min(max(a, b), c))
        keys[low if pivot == a else middle if pivot == b else high] = c
        front = low
        for at in range(low, high):
            key = keys[at]
            keys[at] = keys[front]
            keys[front] = key
            front += Index(key > pivot)
        keys[high] = keys[front]
        keys[front] = pivot
        if front == wanted:
            return
        if front < wanted:
            low = front + ONE
        else:
            high = front - ONE


@inlined
def _place(divisors: Pages, col: Any) -> Any:
    """Where a column's value is."""
    return Index(divisors[0][col >> Index(PAGE_BITS)]) + (col & Index(PAGE - 1))


@inlined
def _any_passes(totals: Array, low: Any, high: Any, test: Test) -> bool:
    """A quick look at a run of columns within one page."""
    _, floor, row_divisor, divisors, boosts = test
    divided = len(divisors[0]) > 0
    shift = _place(divisors, low) - low if divided else Index(0)
    passes = False
    for col in range(low, high):
        total = totals[col] * boosts[col] if len(boosts) else totals[col]
        passes |= total > (floor * (row_divisor + divisors[1][col + shift]) if divided else floor)
    return passes


@inlined
def _take(
    totals: Array, cols: Array, low: Any, high: Any, test: Test, found: Found, size: Any, flags: Flags
) -> Any:
    """Zero some columns' totals, and add those that pass to `found`. Returns its new size."""
    least, floor, row_divisor, divisors, boosts = test
    keys, passed, _ = found
    every, divided, boosted = flags
    for at in range(low, high):
        col = at if every else Index(cols[at])
        count = totals[col]
        totals[col] = 0
        total = count * boosts[col] if boosted else np.float64(count)
        bar = floor * (row_divisor + divisors[1][_place(divisors, col)]) if divided else floor
        # Which ones pass cannot be predicted, so each is written, and only counted if it does.
        keys[size], passed[size] = col, total
        size += Index((total > bar) & (count >= least))
    return size


@inlined
def _as_key(rank_score: Any, col: Any) -> Any:
    """A number that sorts by the rounded score, then by the column."""
    return np.float64(rank_score * SPLIT - (rank_score * SPLIT - rank_score)).view(np.int64) | (
        LOW_BITS - col
    )


@inlined
def _floor(key: Any) -> Any:
    """A little under the key's score, since a total just below it may round up to a tie."""
    return np.int64(key & ~LOW_BITS).view(np.float64) * (1 - 1e-7)


@inlined
def _as_keys(row_divisor: float, divisors: Pages, found: Found, first: Any, size: Any, bar: int) -> Any:
    """Turn the columns from keys[first] on into sort keys, and keep those above `bar`. Returns the new size."""
    keys, totals, scores = found
    kept = first
    for at in range(first, size):
        col, rank_score = keys[at], totals[at]
        if len(scores):
            scores[Index(col)] = rank_score
        if len(divisors[0]):
            rank_score /= row_divisor + divisors[1][_place(divisors, Index(col))]
        key = _as_key(rank_score, col)
        keys[kept] = key
        kept += Index(key > bar)
    return kept


@inner
def _best(
    totals: Array,
    least: int,
    lists: Array,
    matrix: Matrix,
    row_divisor: float,
    columns: Columns,
    k: int,
    found: Found,
) -> int:
    """Put the sort keys of the k best columns, or a few more, in `found`. Zero the totals that it looks at.

    It looks at the columns in these `lists` of `matrix`, or at all if there are none. A column that is in
    two lists is zero the second time, which costs less than keeping track of them.
    """
    starts, cols, _ = matrix
    _, divisors, boosts, _ = columns
    keys = found[0]
    divided, boosted, every = len(divisors[0]) > 0, len(boosts) > 0, len(lists) == 0
    size, keyed, bar, floor = Index(0), Index(0), 0, 0.0
    for part in range(1 if every else len(lists)):
        low, end = Index(0), Index(len(totals))
        if not every:
            low, end = Index(starts[lists[part]]), Index(starts[Index(lists[part]) + ONE])
        while low < end:
            high = min(low + Index(RUN if every or not bar else 4 * RUN), end)
            test = (least, floor, row_divisor, divisors, boosts)
            # Constant flags give the usual cases loops of their own.
            if every and not _any_passes(totals, low, high, test):
                for col in range(low, high):
                    totals[col] = 0
            elif every or boosted:
                size = _take(totals, cols, low, high, test, found, size, (every, divided, boosted))
            elif divided:
                size = _take(totals, cols, low, high, test, found, size, (False, True, False))
            else:
                size = _take(totals, cols, low, high, test, found, size, (False, False, False))
            low = high
            if size >= Index(3 * k):
                size = _as_keys(row_divisor, divisors, found, keyed, size, bar)
                if size >= Index(2 * k):
                    _keep_largest(keys, np.int64(size), k)
                    size, bar = Index(k), keys[k - 1]
                    floor = _floor(bar)
                keyed = size
    size = _as_keys(row_divisor, divisors, found, keyed, size, bar)
    if size > Index(max(k, FEW)):
        _keep_largest(keys, np.int64(size), k)
        return k
    return np.int64(size)  # type: ignore[return-value]


@inlined
def _insert(total: Any, col: Any, keys: Array, last: Any) -> Any:
    """Put a column in its place in keys[: last + 1], if it has one. Returns the score to beat from now on."""
    key, place = _as_key(total, np.int64(col)), last
    if key > keys[last]:
        while place and keys[place - ONE] < key:
            keys[place] = keys[place - ONE]
            place -= ONE
        keys[place] = key
    return _floor(keys[last])


@inner
def _best_few(totals: Array, lists: Array, matrix: Matrix, boosts: Array, k: int, keys: Array) -> int:
    """`_best` and `_sort` in one, with no divisors. So short a list seldom changes, so it is kept in order."""
    starts, cols, _ = matrix
    keys[:k] = 0
    floor, last = 0.0, Index(k - 1)
    for part in range(len(lists)):
        for at in range(Index(starts[lists[part]]), Index(starts[Index(lists[part]) + ONE])):
            col: Any = Index(cols[at])
            total = totals[col] * boosts[col] if len(boosts) else totals[col]
            totals[col] = 0
            if total > floor:
                floor = _insert(total, col, keys, last)
    for col in range(Index(0 if len(lists) else len(totals))):
        total = totals[col] * boosts[col] if len(boosts) else totals[col]
        totals[col] = 0
        if total > floor:
            floor = _insert(total, col, keys, last)
    while k and not keys[k - 1]:
        k -= 1
    return k


@inner
def _sort(keys: Array, size: int, ordered: Array) -> None:
    """Largest first: split the keys into short runs that are in order, then order each run."""
    span = SORTED_RUN
    while span < size:
        span *= 2
    while span > SORTED_RUN:
        for low in range(0, size - span // 2, span):
            _keep_largest(keys[low:], min(span, size - low), span // 2)
        span //= 2
    for low in range(0, size, SORTED_RUN):
        start, end = Index(low), Index(min(low + SORTED_RUN, size))
        # Counting the larger keys has no branches, and the processor does several at once.
        for at in range(start, end):
            key, larger = keys[at], start
            for other in range(start, end):
                larger += Index(keys[other] > key)
            ordered[larger] = key


@jit
def top_k(
    first: int,
    terms: Array,
    left: Matrix,
    right: Matrix,
    given: Array,
    reduction: tuple[bool, float, int],
    pairs: tuple[Matrix, Matrix, bool],
    columns: Columns,
    limits: tuple[int, int],
    work: tuple[Array, Array, Array, Array, Array, Array, Array, Array],
    out: tuple[Array, Array, Array, Array],
) -> int:
    """Write the best columns of len(terms) rows from `first` to `out`, and return how many there are.

    `given` holds the totals of the rows that have terms, where a matrix library has already worked them out.
    """
    use_max, grid, min_count = reduction
    (excluded_starts, excluded, _), only, not_self = pairs
    as_row, divisors, boosts, categories = columns
    k, per_category = limits
    sums, counts, keys, passed, ordered, scores, in_category, own_row = work
    out_rows, out_cols, out_ranks, out_scores = out
    width, listed = len(sums), len(only[0]) > 0
    weighted = len(left[2]) > 0 or len(right[2]) > 0 or use_max
    room = width if per_category else k
    written, busy = Index(0), 0

    for offset in range(len(terms)):
        row = first + offset
        if terms[offset] == 0 or (listed and not len(given) and only[0][row] == only[0][row + 1]):
            continue
        inner_keys = left[1][left[0][row] : left[0][row + 1]]
        if len(given):
            sums = given[busy]
            busy += 1
        elif weighted:
            _add(row, left, right, sums, use_max, grid)
        if not weighted or min_count > 1:
            _count(row, left, right, counts)
        if weighted and min_count > 1:
            _clear(sums, counts, inner_keys, right, min_count)

        if len(excluded_starts):
            for entry in range(excluded_starts[row], excluded_starts[row + 1]):
                if weighted:
                    sums[excluded[entry]] = 0
                else:
                    counts[excluded[entry]] = 0
        if not_self and row < width:
            sums[row] = 0
            counts[row] = 0

        # With this many terms, a sweep of every column is quicker than following the lists again.
        sweep = SWEEP * terms[offset] >= width
        own_row[0] = row
        lists, matrix = (own_row, only) if listed else (inner_keys[:0] if sweep else inner_keys, right)
        divisor = as_row[row] if len(as_row) else 0.0
        if weighted and room <= FEW and not len(as_row):
            size = _best_few(sums, lists, matrix, boosts, room, ordered)
        else:
            found = (keys, passed, scores)
            if weighted:
                size = _best(sums, 0, lists, matrix, divisor, columns, room, found)
            else:
                size = _best(counts, min_count, lists, matrix, divisor, columns, room, found)
            _sort(keys, size, ordered)
        if listed and sweep:
            sums[:] = 0
            counts[:] = 0
        elif listed:
            _clear(sums, counts, inner_keys, right, LOW_BITS)

        rank = 0
        for place in range(Index(size)):
            best = Index(LOW_BITS - (ordered[place] & LOW_BITS))
            if per_category and categories[best]:
                if in_category[categories[best]] == per_category:
                    continue
                in_category[categories[best]] += 1
            rank += 1
            out_rows[written], out_cols[written], out_ranks[written] = row, best, rank
            rank_score = np.int64(ordered[place] & ~LOW_BITS).view(np.float64)
            if len(scores):
                rank_score = scores[best]
            elif len(as_row):
                # A count can be worked out again, which spares a cache miss for every candidate.
                rank_score = np.rint(rank_score * (divisor + divisors[1][_place(divisors, best)]))
            out_scores[written] = rank_score
            written += ONE
            if rank == k:
                break
        if per_category:
            for place in range(written - Index(rank), written):
                in_category[categories[out_cols[place]]] = 0
    return np.int64(written)  # type: ignore[return-value]
