"""The compiled plan of `Steps.largest_causes`. It mirrors a model's contributions and sql/lists/main_causes.sql."""

from dataclasses import replace

import numpy as np

from sqlrec.dialects import Sql
from sqlrec.engines.duckdb import matrices
from sqlrec.engines.duckdb.kernel import ONE, SPLIT, Array, Index, Matrix, prefetch
from sqlrec.engines.duckdb.matrices import NO_ENTRIES, Matrices
from sqlrec.engines.duckdb.pieces import Pieces, share, share_of_keys
from sqlrec.execution.jit import inlined, jit
from sqlrec.execution.product import SHARED, Credits, SparseMatrix
from sqlrec.execution.threads import in_order

PAIRS_PER_TASK = 100_000
#: Each cause's place among a user's causes, from 1; the causes in that order; and their sums for each listed item.
Tally = tuple[Array, Array, Array]


def run_compiled(fetched: Matrices, pieces: Pieces, name: str, credits: Credits, pairs: Sql) -> Sql:
    engine = fetched.engine
    result = engine.create_scratch(name, engine.render("duckdb/no_causes"))
    with fetched.holding(pieces, credits.right.transposed()):
        for col in range(pieces.cols):
            some = share(engine, pairs, "item_key", col, pieces.cols)
            right = fetched.of(share_of_keys(engine, credits.right, col, pieces.cols).transposed())
            offered = fetched.of(credits.offered) if credits.offered else NO_ENTRIES
            for row in range(pieces.rows):

                def of_row(side: SparseMatrix, row: int = row) -> SparseMatrix:
                    return share_of_keys(engine, side, row, pieces.rows)

                job = _Job(
                    *_credited(fetched, replace(credits, left=of_row(credits.left))),
                    right,
                    fetched.anew(of_row(SparseMatrix(some, "user_key", "item_key"))),
                    fetched.anew(of_row(credits.own)) if credits.own else NO_ENTRIES,
                    offered,
                    credits.grid,
                )
                for found in in_order(job.run, job.tasks(), engine.threads()):
                    engine.append_arrays(result, found)
                del job
            del right, offered
    return result


def _credited(fetched: Matrices, credits: Credits) -> tuple[Matrix, Array, Array]:
    """The left side, with each entry's kind_key and cause_key."""
    left = credits.left
    weight = {"w": left.weight} if left.weight else {}
    found = matrices.columns(
        fetched.engine,
        left.relation,
        False,
        k=left.key,
        v=left.inner_key,
        kind="kind_key",
        cause="cause_key",
        **weight,
    )
    places = np.arange(len(found["k"]), dtype=np.uint32)
    starts, order, _ = matrices.grouped(matrices.as_keys(found.pop("k")), places, np.empty(0))
    weights = found.pop("w")[order].astype(np.float64, copy=False) if weight else np.empty(0)
    matrix = starts, matrices.as_keys(found.pop("v")[order]), weights
    return matrix, found["kind"][order].astype(np.int8), matrices.as_keys(found["cause"][order])


class _Job:
    def __init__(
        self,
        left: Matrix,
        kinds: Array,
        keys: Array,
        right: Matrix,
        pairs: Matrix,
        own: Matrix,
        offered: Matrix,
        grid: float,
    ) -> None:
        self.height = len(pairs[0]) - 1
        self.left, self.own = matrices.padded(left, self.height), matrices.padded(own, self.height)
        self.right = matrices.padded(right, matrices.beyond(left[1]))
        #: A cause is numbered kind_key * span + cause_key, which is the order in which ties are broken.
        self.span = max(matrices.beyond(keys), matrices.beyond(own[1]), matrices.beyond(offered[1]), 1)
        self.offered = matrices.padded(offered, self.span)
        self.pairs, self.kinds, self.keys, self.grid = pairs, kinds, keys, grid
        self.causes = self.span * max(matrices.beyond(kinds), 1)
        self.width = max(matrices.beyond(right[1]), matrices.beyond(pairs[1]))
        self.longest = matrices.beyond(np.diff(right[0]))

    def tasks(self) -> list[tuple[int, int]]:
        listed = np.diff(self.pairs[0])
        return matrices.ranges(listed / min(PAIRS_PER_TASK, listed.sum() / 8 + 1))

    def run(self, task: tuple[int, int]) -> dict[str, Array]:
        first, last = task
        listed, entries, own = (
            np.diff(each[0][first : last + 1]) for each in (self.pairs, self.left, self.own)
        )
        tally = (
            np.zeros(self.causes, np.int32),
            np.empty(matrices.beyond(entries + own), np.int64),
            np.empty(matrices.beyond((entries + own) * listed)),
        )
        work = (
            np.zeros(self.width, np.int32),
            np.empty(self.longest, np.int64),
            np.zeros(self.span),
            np.empty(matrices.beyond(own), np.int64),
        )
        best = np.full(listed.sum(), -1)
        credits = (self.kinds, self.keys, self.span, self.grid)
        _largest(
            first, last, self.left, self.right, self.pairs, credits, self.own, self.offered, tally, work, best
        )
        starts, cols, _ = self.pairs
        found = best >= 0
        kinds, keys = np.divmod(best[found], self.span)
        users = np.repeat(np.arange(first, last), listed)[found]
        return {
            "user": users,
            "item": cols[starts[first] : starts[last]][found],
            "kind": kinds,
            "cause": keys,
        }


@inlined
def _sums_of(cause: int, tally: Tally, known: int, listed: int) -> tuple[int, int]:
    """Where a cause's sums start, and how many causes are now `known`."""
    places, causes, sums = tally
    if not places[cause]:
        for at in range(known * listed, (known + 1) * listed):
            sums[Index(at)] = -np.inf
        causes[known] = cause
        known += 1
        places[cause] = known
    return (places[cause] - 1) * listed, known


@inlined
def _credit(sums: Array, at: int, term: float, grid: float) -> None:
    before = sums[Index(at)]
    sums[Index(at)] = (before if before > -np.inf else 0.0) + ((term + grid) - grid)


@inlined
def _matches(matrix: Matrix, row: int, wanted: Array, found: Array) -> int:
    """Put in `found` the entries of a row that are in a `wanted` column. Returns how many there are."""
    starts, cols, _ = matrix
    size = Index(0)
    for at in range(Index(starts[row]), Index(starts[Index(row) + ONE])):
        # Which ones match cannot be predicted, so each is written, and only counted if it does.
        found[size] = at
        size += Index(wanted[cols[at]] > 0)
    return np.int64(size)  # type: ignore[return-value]


@jit
def _largest(
    first: int,
    last: int,
    left: Matrix,
    right: Matrix,
    pairs: Matrix,
    credits: tuple[Array, Array, int, float],
    own: Matrix,
    offered: Matrix,
    tally: Tally,
    work: tuple[Array, Array, Array, Array],
    best: Array,
) -> None:
    """Write the number of each pair's largest cause to `best`, for the rows from `first` up to `last`."""
    starts, inner_keys, left_weights = left
    right_starts, cols, right_weights = right
    kinds, keys, span, grid = credits
    places, causes, sums = tally
    slots, hits, own_weights, common = work
    for row in range(first, last):
        low, listed = pairs[0][row], pairs[0][row + 1] - pairs[0][row]
        if not listed:
            continue
        for slot in range(listed):
            slots[pairs[1][low + slot]] = slot + 1
        for at in range(own[0][row], own[0][row + 1]):
            own_weights[own[1][at]] = own[2][at]

        known = 0
        for entry in range(starts[row], starts[row + 1]):
            ahead = right_starts[inner_keys[min(entry + 2, len(inner_keys) - 1)]]
            for line in range(0, 96, 16):
                prefetch(cols, ahead + line)
            size = _matches(right, inner_keys[entry], slots, hits)
            if not size:
                continue
            weight = left_weights[entry] if len(left_weights) else 1.0
            is_shared, sharers, whole = kinds[entry] == SHARED, 1, 0.0
            if is_shared:
                sharers = _matches(offered, keys[entry], own_weights, common)
                for at in common[:sharers]:
                    whole += (own_weights[offered[1][at]] * offered[2][at] + grid) - grid
                whole = whole * SPLIT - (whole * SPLIT - whole)
            for sharer in range(sharers):
                cause = np.int64(
                    offered[1][common[sharer]] if is_shared else kinds[entry] * span + keys[entry]
                )
                start, known = _sums_of(cause, tally, known, listed)  # type: ignore[arg-type]
                for hit in range(size):
                    at = hits[hit]
                    term = weight * right_weights[at] if len(right_weights) else weight
                    if is_shared:
                        term = term * own_weights[cause] * offered[2][common[sharer]] / whole
                    _credit(sums, start + slots[cols[at]] - 1, term, grid)

        for slot in range(listed):
            most, chosen = -np.inf, -1
            for place in range(known):
                total = sums[Index(place * listed + slot)]
                if total > most or (total == most and causes[place] < chosen):
                    most, chosen = total, causes[place]
            best[low - pairs[0][first] + slot] = chosen
            slots[pairs[1][low + slot]] = 0
        for place in range(known):
            places[causes[place]] = 0
        for at in range(own[0][row], own[0][row + 1]):
            own_weights[own[1][at]] = 0
