"""The dense solves behind `ease`: arrays in, arrays out.

A catalogue that fits in one block is solved exactly. A larger one is split into cores of related
items, and each core is solved with the items nearest to it, after Steck, "Markov Random Fields for
Collaborative Filtering" (2019). Memory then depends on the size of a block, not of the catalogue.
"""

import ctypes
from collections.abc import Mapping
from typing import Any

import numpy as np
from numba.extending import get_cython_function_address
from scipy.linalg import cython_blas, cython_lapack
from threadpoolctl import threadpool_limits

from sqlrec.errors import SqlrecError
from sqlrec.execution.threads import in_order
from sqlrec.models.ease.blocks import blocks, largest
from sqlrec.models.ease.gram import Gram, SummedGram
from sqlrec.models.shared.solvers import Array

# Weights are rounded to multiples of this, which hides the last digits where matrix libraries differ.
GRID = 2.0**-30
# From this dropout on, a block is so well conditioned that single precision loses far less than blocks do.
DROPOUT_FOR_SINGLES = 1.0
# Weights are scaled and rounded in place, this many at a time, to keep the copies small.
WEIGHTS_AT_ONCE = 100_000


def solve(
    matrix: Mapping[str, Array],
    nearby: dict[str, Array],
    *,
    ridge: float,
    dropout: float,
    block_size: int,
    k: int,
    threads: int = 1,
) -> dict[str, Array]:
    """Each item's k weights of largest size. Item keys run from the most popular to the least.

    `matrix` has the entries of X, or, with the column similar_key, those of X'X up to its diagonal.
    `nearby` is emptied, to free its memory.
    The weights are W(h, j) = -P(h, j) / P(j, j), where P is the inverse of the regularised X'X.
    """
    if not len(matrix["item_key"]):
        return {
            "item_key": np.empty(0, np.int32),
            "similar_key": np.empty(0, np.int32),
            "weight": np.empty(0),
        }
    gram = SummedGram(matrix) if "similar_key" in matrix else Gram(matrix)
    in_blocks = gram.items > block_size
    dtype = np.float32 if in_blocks and dropout >= DROPOUT_FOR_SINGLES else np.float64
    if in_blocks:
        gram.keep_head(dtype)
    diagonal = np.full(gram.items, np.inf)

    def of_core(task: tuple[Array, Array]) -> tuple[Array, Array, Array]:
        others, core = task
        block = np.concatenate([others, core])
        square = gram.of(block, len(others), dtype)
        np.fill_diagonal(square, square.diagonal() * (1 + dropout) + ridge)
        # P(j, j) is known only in j's own block. Elsewhere this is near enough to tell large weights from small.
        sizes = 1 / square.diagonal()
        inverse = _last_rows_of_inverse(square, len(core))
        own = np.arange(len(core)), np.arange(len(others), len(block))
        diagonal[core] = sizes[len(others) :] = inverse[own]
        inverse[own] = 0
        rows, cols = largest(np.abs(inverse / sizes), k)
        return core[rows], block[cols], inverse[rows, cols]

    # The matrix library's own threads spin while they wait for each other, which on a busy
    # machine costs ten times the work. Whole blocks on our threads never wait.
    with threadpool_limits(1, "blas"):
        # Filled as the blocks are solved, so that the weights are in memory only once.
        most = gram.items * min(k, block_size, gram.items)
        items, similar, weights = np.empty(most, np.int32), np.empty(most, np.int32), np.empty(most)
        size = 0
        for found in in_order(of_core, blocks(nearby, gram.items, block_size), threads):
            part = slice(size, size := size + len(found[0]))
            items[part], similar[part], weights[part] = found
    kept = 0
    for first in range(0, size, WEIGHTS_AT_ONCE):
        part = slice(first, min(first + WEIGHTS_AT_ONCE, size))
        weight = np.round(-weights[part] / diagonal[similar[part]] / GRID) * GRID
        at = np.flatnonzero(weight)
        into = slice(kept, kept := kept + len(at))
        items[into], similar[into], weights[into] = items[part][at], similar[part][at], weight[at]
    return {"item_key": items[:kept], "similar_key": similar[:kept], "weight": weights[:kept]}


def _last_rows_of_inverse(square: Array, count: int) -> Array:
    """`square` is filled in up to its diagonal, and is overwritten. This takes half the work of a whole inverse."""
    size, rest = len(square), len(square) - count
    corner, edge = square[rest:, rest:], square[rest:, :rest]
    # LAPACK reads by columns, so our lower triangle is its upper one.
    status = ctypes.c_int()
    _call(cython_lapack, "potrf", square.dtype, b"U", size, square, size, ctypes.byref(status))
    if not status.value:
        _call(cython_lapack, "potri", square.dtype, b"U", count, corner, size, ctypes.byref(status))
    if status.value:
        raise SqlrecError(
            "ease cannot be solved: its ridge is too small for these weights. Raise ridge or dropout."
        )
    minus_one = np.array([-1], square.dtype)
    _call(
        cython_blas,
        "trsm",
        square.dtype,
        b"L",
        b"U",
        b"N",
        b"N",
        rest,
        count,
        minus_one,
        square,
        size,
        edge,
        size,
    )
    corner = corner + np.tril(corner, -1).T
    return np.hstack([corner @ edge, corner])


def _call(library: Any, routine: str, dtype: Any, *arguments: Any) -> None:
    """scipy.linalg has the same routines, but holds the interpreter's lock while they run."""
    address = get_cython_function_address(library.__name__, ("s" if dtype == np.float32 else "d") + routine)

    def pointer(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            return value.ctypes.data
        return ctypes.byref(ctypes.c_int(value)) if isinstance(value, int) else value

    ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * len(arguments))(address)(*map(pointer, arguments))
