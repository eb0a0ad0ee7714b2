"""The compiled plan of `Steps.largest_causes`. It mirrors a model's contributions and sql/lists/main_causes.sql."""

from dataclasses import replace
from typing import Any

import numpy as np

from sqlrec.engines.duckdb import matrices
from sqlrec.engines.duckdb.kernel import ONE, SPLIT, Array, Index, Matrix, prefetch
from sqlrec.engines.duckdb.matrices import NO_ENTRIES, Matrices
from sqlrec.engines.duckdb.pieces import Pieces, share, share_of_keys, stored
from sqlrec.execution.jit import inlined, jit
from sqlrec.execution.product import SHARED, Credits, SparseMatrix
from sqlrec.execution.threads import in_order
from sqlrec.relations import Relation

PAIRS_PER_TASK = 100_000


def run_compiled(fetched: Matrices, pieces: Pieces, name: str, credits: Credits, pairs: Relation) -> Relation:
    engine = fetched.engine
    result = engine.create_scratch(name, engine.render("duckdb/no_causes"))
    left, right = credits.left, credits.right
    causes = replace(left, key="kind_key", inner_key="cause_key")
    with stored(engine, pieces, name, left, causes, right) as tables:
        left, right = (replace(side, relation=tables[side.relation]) for side in (left, right))
        _fill(result, fetched, pieces, replace(credits, left=left, right=right), pairs)
    return result


def _fill(result: Relation, fetched: Matrices, pieces: Pieces, credits: Credits, pairs: Relation) -> None:
    engine = fetched.engine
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
                matrices.append(engine, result, in_order(job.run, job.tasks(), engine.threads()))
                del job
            del right, offered


def _credited(fetched: Matrices, credits: Credits) -> tuple[Matrix, Array, Array]:
    """The left side, with each entry's kind_key and cause_key."""
    left = credits.left
    starts, cols, found = matrices.with_columns(
        fetched.engine, left, "kind_key", "cause_key", *filter(None, [left.weight])
    )
    weights = found[left.weight].astype(np.float64, copy=False) if left.weight else np.empty(0)
    return (starts, cols, weights), found["kind_key"].astype(np.int8), matrices.as_keys(found["cause_key"])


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
            np.zeros(self.width, bool),
            np.empty(self.width, np.int32),
            np.empty(self.longest, Index),
            np.zeros(self.span, bool),
            np.empty(self.span),
            np.empty(matrices.beyond(own), Index),
        )
        best = np.full(listed.sum(), -1)
        sides = (self.left, self.right, self.pairs, self.own, self.offered)
        _largest(first, last, sides, (self.kinds, self.keys, self.span, self.grid), tally, work, best)
        starts, cols, _ = self.pairs
        found = (
            np.repeat(np.arange(first, last), listed),
            cols[starts[first] : starts[last]],
            *np.divmod(best, self.span),
        )
        names = ("user_key", "item_key", "kind_key", "cause_key")
        return {name: column[best >= 0].astype(np.int32) for name, column in zip(names, found, strict=True)}


@inlined
def _prefetch_row(cols: Array, weights: Array, start: int) -> None:
    for line in range(0, 64, 16):
        prefetch(cols, start + line)
        prefetch(weights, start + line)
        prefetch(weights, start + line + 8)


@inlined
def _matches(cols: Array, low: int, high: int, wanted: Array, found: Array) -> Any:
    """Put in `found` the entries from `low` up to `high` that are in a `wanted` column. Returns how many."""
    size = Index(0)
    for at in range(Index(low), Index(high)):
        # Which ones match cannot be predicted, so each is written, and only counted if it does.
        found[size] = at
        size += Index(wanted[cols[at]])
    return size


@jit
def _largest(
    first: int,
    last: int,
    sides: tuple[Matrix, Matrix, Matrix, Matrix, Matrix],
    credits: tuple[Array, Array, int, float],
    tally: tuple[Array, Array, Array],
    work: tuple[Array, Array, Array, Array, Array, Array],
    best: Array,
) -> None:
    """Write the number of each pair's largest cause to `best`, for the rows from `first` up to `last`.

    `tally` has each cause's place among a user's causes, from 1; the causes in that order; and their sums.
    """
    (starts, inner_keys, left_weights), (right_starts, cols, right_weights), (pair_starts, items, _) = sides[
        :3
    ]
    (own_starts, own_causes, own_weights), (offer_starts, offer_causes, offers) = sides[3:]
    kinds, keys, span, grid = credits
    places, causes, sums = tally
    is_listed, slots, hits, is_own, own, common = work
    end = len(inner_keys) - 1
    for row in range(first, last):
        low, listed = pair_starts[row], Index(pair_starts[row + 1] - pair_starts[row])
        if not listed:
            continue
        for slot in range(np.int64(listed)):
            is_listed[items[low + slot]], slots[items[low + slot]] = True, slot
        for at in range(own_starts[row], own_starts[row + 1]):
            is_own[own_causes[at]], own[own_causes[at]] = True, own_weights[at]

        known = Index(0)
        for entry in range(starts[row], starts[row + 1]):
            prefetch(right_starts, inner_keys[min(entry + 8, end)])
            soon = min(entry + 3, end)
            _prefetch_row(cols, right_weights, right_starts[inner_keys[soon]])
            if kinds[soon] == SHARED:
                _prefetch_row(offer_causes, offers, offer_starts[keys[soon]])
            inner_key, key = Index(inner_keys[entry]), Index(keys[entry])
            size = _matches(cols, right_starts[inner_key], right_starts[inner_key + ONE], is_listed, hits)
            if not size:
                continue
            weight = left_weights[entry] if len(left_weights) else 1.0
            is_shared, sharers, whole = kinds[entry] == SHARED, ONE, 0.0
            if is_shared:
                sharers = _matches(offer_causes, offer_starts[key], offer_starts[key + ONE], is_own, common)
                for sharer in range(sharers):
                    whole += (own[offer_causes[common[sharer]]] * offers[common[sharer]] + grid) - grid
                whole = whole * SPLIT - (whole * SPLIT - whole)
            for sharer in range(sharers):
                cause = Index(offer_causes[common[sharer]]) if is_shared else Index(kinds[entry] * span) + key
                if not places[cause]:
                    for cell in range(known * listed, (known + ONE) * listed):
                        sums[cell] = 0
                    causes[known] = cause
                    known += ONE
                    places[cause] = known
                cells = (Index(places[cause]) - ONE) * listed
                for hit in range(size):
                    term = weight * right_weights[hits[hit]] if len(right_weights) else weight
                    if is_shared:
                        term = term * own[cause] * offers[common[sharer]] / whole
                    sums[cells + Index(slots[cols[hits[hit]]])] += (term + grid) - grid

        # A score is positive, so its largest cause is too.
        for slot in range(np.int64(listed)):
            most, chosen = 0.0, -1
            for place in range(known):
                total = sums[place * listed + Index(slot)]
                if total > most or (total == most and causes[place] < chosen):
                    most, chosen = total, causes[place]
            best[low - pair_starts[first] + slot] = chosen
            is_listed[items[low + slot]] = False
        for place in range(known):
            places[causes[place]] = 0
        for at in range(own_starts[row], own_starts[row + 1]):
            is_own[own_causes[at]] = False
