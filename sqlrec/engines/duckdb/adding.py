"""The compiled plan of `Steps.added_up`: a counting sort is several times as fast as DuckDB's hash table."""

from collections.abc import Iterator, Sequence
from math import ceil

import numpy as np

from sqlrec.engines.duckdb import matrices
from sqlrec.engines.duckdb.kernel import Array, Index, Matrix
from sqlrec.engines.duckdb.limited import LimitedDuckDB
from sqlrec.engines.duckdb.pieces import BYTES_TO_FETCH, share_of_keys
from sqlrec.execution.jit import jit
from sqlrec.execution.product import SparseMatrix
from sqlrec.execution.threads import in_order
from sqlrec.relations import Relation, Subquery

# More would only take more memory, since one thread stores the sums.
PARTS_AT_ONCE = 2
# What was fetched is still there while the sums go back.
BYTES_TO_ADD = BYTES_TO_FETCH + 24


def run_compiled(
    engine: LimitedDuckDB, room: int | None, name: str, parts: Sequence[SparseMatrix]
) -> Relation:
    """With only so much `room`, each part comes in shares. The rows of a key stay together."""
    added = Subquery(engine.render("operators/added_up", parts=parts[:1]))
    result = engine.create_scratch(name, engine.render("store/all_rows", relation=added, empty=True))

    def shares() -> Iterator[SparseMatrix]:
        for part in parts:
            count = ceil(engine.count(part.relation) * BYTES_TO_ADD / room) if room else 1
            yield from (share_of_keys(engine, part, each, count) for each in range(count))

    def added_up(side: SparseMatrix) -> dict[str, Array]:
        rows, cols, weights = matrices.entries(engine, side, aside=True)
        matrix = matrices.grouped(rows, cols, weights)
        size = _add_up(matrix, np.full(matrices.beyond(cols), -1), rows)
        return {"row": rows[:size], "col": matrix[1][:size], "weight": matrix[2][:size]}

    with engine.memory_set_aside(room or 0):
        sums = (
            map(added_up, shares())
            if room
            else in_order(added_up, parts, min(engine.threads(), PARTS_AT_ONCE))
        )
        matrices.append(engine, result, sums)
    return result


@jit
def _add_up(matrix: Matrix, places: Array, rows: Array) -> int:
    """Move the sums to the front of `matrix`, write their `rows`, and return how many. `places` is all -1."""
    starts, cols, weights = matrix
    size = 0
    for row in range(len(starts) - 1):
        end = size
        for at in range(Index(starts[row]), Index(starts[row + 1])):
            col, weight = cols[at], weights[at]
            if places[col] < 0:
                places[col], cols[Index(end)], weights[Index(end)] = end, col, weight
                end += 1
            else:
                weights[Index(places[col])] += weight
        for at in range(Index(size), Index(end)):
            places[cols[at]] = -1
            rows[Index(size)], cols[Index(size)], weights[Index(size)] = row, cols[at], weights[at]
            size += weights[at] != 0
    return size
