"""The dense solves behind `ease`: arrays in, arrays out.

A catalogue that fits in one block is solved exactly. A larger one is split into cores of related
items, and each core is solved with the items nearest to it, after Steck, "Markov Random Fields for
Collaborative Filtering" (2019). Memory then depends on the size of a block, not of the catalogue.
"""

import ctypes
from collections.abc import Iterator, Mapping

import numpy as np
from numba.extending import get_cython_function_address
from scipy import sparse
from scipy.linalg import cython_lapack
from threadpoolctl import threadpool_limits

from sqlrec.errors import SqlrecError
from sqlrec.execution.threads import in_order
from sqlrec.models.shared.solvers import Array

CORE_SHARE = 0.25
FIRST_GROWTH = 20
HEAD = 3_000
# Weights are rounded to multiples of this, which hides the last digits where matrix libraries differ.
GRID = 2.0**-30


def solve(
    matrix: Mapping[str, Array],
    nearby: Mapping[str, Array],
    *,
    ridge: float,
    dropout: float,
    block_size: int,
    k: int,
    threads: int = 1,
) -> dict[str, Array]:
    """Each item's k weights of largest size. Item keys run from the most popular to the least.

    `matrix` has the entries of X, or, with the column similar_key, those of X'X up to its diagonal.
    """
    found = [(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0))]
    if len(matrix["item_key"]):
        gram = _SummedGram(matrix) if "similar_key" in matrix else _Gram(matrix, max(HEAD, block_size))

        def of_core(task: tuple[Array, Array]) -> tuple[Array, Array, Array]:
            core, block = task
            weights = _regress(gram.of(block), ridge, dropout, np.searchsorted(block, core))
            rows, cols = _largest(weights, k)
            return core[rows], block[cols], weights[rows, cols]

        # The matrix library's own threads spin while they wait for each other, which on a busy
        # machine costs ten times the work. Whole blocks on our threads never wait.
        with threadpool_limits(1, "blas"):
            found += in_order(of_core, _blocks(nearby, gram.items, block_size), threads)
    item, similar, weight = map(np.concatenate, zip(*found, strict=True))
    return {"item_key": item.astype(np.int32), "similar_key": similar.astype(np.int32), "weight": weight}


class _Gram:
    """Square parts of X'X. Popular items cost the most and are in many blocks, so their part is kept."""

    def __init__(self, entries: Mapping[str, Array], head: int) -> None:
        self.matrix = sparse.csc_array((entries["weight"], (entries["user_key"], entries["item_key"])))
        self.items = int(self.matrix.shape[1])
        popular = self.matrix[:, :head]
        self.head = (popular.T @ popular).toarray()

    def of(self, block: Array) -> Array:
        split = np.searchsorted(block, len(self.head))
        gram = np.empty((len(block), len(block)))
        gram[:split, :split] = self.head[np.ix_(block[:split], block[:split])]
        gram[split:] = (self.matrix[:, block[split:]].T @ self.matrix[:, block]).toarray()
        gram[:split, split:] = gram[split:, :split].T
        return gram


class _SummedGram:
    """Square parts of X'X, where a warehouse has done the sums."""

    def __init__(self, pairs: Mapping[str, Array]) -> None:
        self.items = int(pairs["item_key"].max()) + 1
        places = (pairs["item_key"], pairs["similar_key"])
        self.lower = sparse.csr_array((pairs["weight"], places), shape=(self.items, self.items))

    def of(self, block: Array) -> Array:
        gram: Array = self.lower[block][:, block].toarray()
        gram += np.tril(gram, -1).T
        return gram


def _blocks(nearby: Mapping[str, Array], items: int, size: int) -> Iterator[tuple[Array, Array]]:
    """Cores that cover the linked items once, each with the sorted block that it is solved in."""
    if items <= size:
        yield np.arange(items), np.arange(items)
        return
    known = (nearby["item_key"] < items) & (nearby["similar_key"] < items)
    pairs = (nearby["item_key"][known], nearby["similar_key"][known])
    graph = sparse.csr_array((nearby["score"][known], pairs), shape=(items, items))
    graph = sparse.diags_array(1 / np.maximum(graph.sum(axis=1), 1e-300)) @ graph

    def nearest(core: Array, among: Array, count: int) -> Array:
        return among[np.argsort(-graph[core].sum(axis=0)[among], kind="stable")[:count]]

    # An item that shares no user has no weights.
    waiting = np.unique(pairs[0])
    core_size = max(1, int(size * CORE_SHARE))
    while len(waiting):
        core, waiting = waiting[:1], waiting[1:]
        while len(core) < core_size and len(waiting):
            added = nearest(core, waiting, min(max(len(core), FIRST_GROWTH), core_size - len(core)))
            core, waiting = np.concatenate([core, added]), waiting[~np.isin(waiting, added)]
        others = np.delete(np.arange(items), core)
        yield core, np.sort(np.concatenate([core, nearest(core, others, size - len(core))]))


def _regress(gram: Array, ridge: float, dropout: float, rows: Array) -> Array:
    """Some rows of W, where W(h, j) = -P(h, j) / P(j, j) and P is the inverse of the regularised matrix."""
    np.fill_diagonal(gram, gram.diagonal() * (1 + dropout) + ridge)
    inverse = gram.T
    if not (_in_place("dpotrf", inverse) and _in_place("dpotri", inverse)):
        raise SqlrecError(
            "ease cannot be solved: its ridge is too small for these weights. Raise ridge or dropout."
        )
    # Only the upper triangle is filled in.
    is_upper = rows[:, None] <= np.arange(len(gram))
    weights = -np.where(is_upper, inverse[rows], gram[rows]) / inverse.diagonal()
    weights[np.arange(len(rows)), rows] = 0
    return np.round(weights / GRID) * GRID


def _in_place(routine: str, matrix: Array) -> bool:
    """Whether LAPACK succeeds on the upper triangle of a square matrix of doubles in column order.

    scipy.linalg.lapack has the same routines, but holds the interpreter's lock while they run.
    """
    address = get_cython_function_address(cython_lapack.__name__, routine)
    call = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 5)(address)
    size, status = ctypes.byref(ctypes.c_int(len(matrix))), ctypes.c_int()
    call(b"U", size, matrix.ctypes.data, size, ctypes.byref(status))
    return status.value == 0


def _largest(weights: Array, k: int) -> tuple[Array, ...]:
    """Where each row's k largest sizes are. Of equal sizes, the first ones are kept."""
    sizes = np.abs(weights)
    k = min(k, sizes.shape[1])
    least = np.partition(sizes, -k, axis=1)[:, [-k]]
    above, level = sizes > least, sizes == least
    room = k - above.sum(axis=1, keepdims=True)
    return np.nonzero((above | level & (level.cumsum(axis=1) <= room)) & (sizes > 0))
