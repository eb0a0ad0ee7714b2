"""The compiled plan of `Steps.totals`. It mirrors sql/operators/totals.sql."""

import math
from collections.abc import Sequence

import numpy as np

from sqlrec.dialects import Sql
from sqlrec.engines.duckdb import matrices
from sqlrec.engines.duckdb.kernel import ONE, Array, Index, Matrix
from sqlrec.engines.duckdb.limited import LimitedDuckDB
from sqlrec.engines.duckdb.pieces import share
from sqlrec.execution.jit import jit
from sqlrec.execution.product import RightSide, SparseMatrix
from sqlrec.execution.threads import in_order
from sqlrec.relations import Relation

GRID = 65536.0
# While it is fetched, a number is in DuckDB's result, in numpy's copy of that, and in its row.
BYTES_PER_NUMBER = 24
PAIRS_PER_TASK = 50_000
# Fetching one is partly the work of a single thread.
SIDES_AT_ONCE = 2


def run_compiled(
    engine: LimitedDuckDB, room: int | None, left: Relation, rights: Sequence[RightSide], pairs: Relation
) -> dict[str, Array]:
    """With only so much `room`, a right side comes in shares. Sums on the grid add up in any order."""
    ordered = engine.arrays(engine.render("operators/in_order", pairs=pairs))
    wanted = matrices.grouped(
        matrices.as_keys(ordered["user_key"]), matrices.as_keys(ordered["item_key"]), np.empty(0)
    )
    of_left = sorted({weights[0] for right in rights for weights in right.weights.values()})
    threads = engine.threads()

    def of_side(right: RightSide) -> dict[Sql, Array]:
        of_right = sorted({weights[1] for weights in right.weights.values()})
        chosen = np.array([(of_left.index(a), of_right.index(b)) for a, b in right.weights.values()], Index)
        totals = np.zeros((len(wanted[1]), len(chosen)))
        size = room and engine.count(right.relation) * (len(of_right) + 1) * BYTES_PER_NUMBER
        parts = math.ceil(2 * size / room) if room and size else 1
        for part in range(parts):
            some = share(engine, right.relation, "inner_key", part, parts)
            links = _weighted(
                engine, SparseMatrix(some, "inner_key", "item_key"), of_right, matrices.beyond(entries[1])
            )
            _add_on_threads(threads, wanted, entries, links, chosen, totals)
            del links
        return dict(zip(right.weights, np.ascontiguousarray(totals.T, np.float32), strict=True))

    with engine.memory_set_aside(room or 0):
        entries = _weighted(engine, SparseMatrix(left, "user_key", "inner_key"), of_left, len(wanted[0]) - 1)
        found = map(of_side, rights) if room else in_order(of_side, rights, min(threads, SIDES_AT_ONCE))
        return {name: column for each in found for name, column in each.items()}


def _weighted(engine: LimitedDuckDB, side: SparseMatrix, weights: Sequence[str], rows: int) -> Matrix:
    """A matrix of at least so many `rows`, with a row of weights for each of the columns `weights`."""
    starts, cols, found = matrices.with_columns(engine, side, *weights, aside=True)
    stacked = np.empty((len(weights), len(cols)))
    for row, name in zip(stacked, weights, strict=True):
        row[:] = found.pop(name)
    return matrices.padded((starts, cols, stacked), rows)


def _add_on_threads(
    threads: int, pairs: Matrix, left: Matrix, right: Matrix, chosen: Array, totals: Array
) -> None:
    width = max(matrices.beyond(pairs[1]), matrices.beyond(right[1]))

    def run(rows: tuple[int, int]) -> None:
        _add(*rows, pairs, left, right, chosen, np.zeros(width, np.uint32), totals)

    list(in_order(run, matrices.ranges(np.diff(pairs[0]) / PAIRS_PER_TASK), threads))


@jit
def _add(
    first: int,
    last: int,
    pairs: Matrix,
    left: Matrix,
    right: Matrix,
    chosen: Array,
    places: Array,
    totals: Array,
) -> None:
    """`chosen` has each total's two weights. `places` is zeros, and holds where a row's pairs are, from 1."""
    pair_starts, wanted, _ = pairs
    starts, inner_keys, left_weights = left
    right_starts, cols, right_weights = right
    for row in range(first, last):
        if pair_starts[row] == pair_starts[row + 1]:
            continue
        for pair in range(pair_starts[row], pair_starts[row + 1]):
            places[wanted[pair]] = pair + 1
        for entry in range(Index(starts[row]), Index(starts[row + 1])):
            inner_key = Index(inner_keys[entry])
            for at in range(Index(right_starts[inner_key]), Index(right_starts[inner_key + ONE])):
                place = Index(places[cols[at]])
                if place:
                    for total in range(len(chosen)):
                        term = left_weights[chosen[total, 0], entry] * right_weights[chosen[total, 1], at]
                        totals[place - ONE, total] += (term + GRID) - GRID
        for pair in range(pair_starts[row], pair_starts[row + 1]):
            places[wanted[pair]] = 0
