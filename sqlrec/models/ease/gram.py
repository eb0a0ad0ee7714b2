"""Square parts of X'X, for the items of one block at a time."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse

from sqlrec.execution.jit import jit
from sqlrec.models.shared.solvers import Array

#: Popular items cost the most and are in many blocks, so the part of this many is kept.
HEAD = 2_000


class Gram:
    """From the entries of X. Item keys run from the most popular to the least."""

    def __init__(self, entries: Mapping[str, Array]) -> None:
        matrix = sparse.csc_array((entries["weight"], (entries["user_key"], entries["item_key"])))
        self.users, self.items = map(int, matrix.shape)
        self.by_item = (matrix.indptr.astype(np.int64), matrix.indices.astype(np.uint32), matrix.data)
        self.head = np.empty((0, 0))

    def keep_head(self, dtype: Any) -> None:
        self.head = self.of(np.arange(min(HEAD, self.items)), 0, dtype)

    def of(self, block: Array, in_order: int, dtype: Any) -> Array:
        """Filled in up to the diagonal. The first `in_order` items of `block` are in the order of their keys."""
        gram = np.zeros((len(block), len(block)), dtype)
        known = int(np.searchsorted(block[:in_order], len(self.head)))
        _fill(self.by_item, self.users, block, self.head.astype(dtype, copy=False), known, gram)
        return gram


class SummedGram:
    """From the entries of X'X up to its diagonal, where a warehouse has done the sums."""

    def __init__(self, pairs: Mapping[str, Array]) -> None:
        self.items = int(pairs["item_key"].max()) + 1
        places = (pairs["item_key"], pairs["similar_key"])
        self.lower = sparse.csr_array((pairs["weight"], places), shape=(self.items, self.items))

    def keep_head(self, dtype: Any) -> None:
        """All of it is kept."""

    def of(self, block: Array, in_order: int, dtype: Any) -> Array:
        gram: Array = self.lower[block][:, block].astype(dtype).toarray()
        return np.tril(gram) + np.tril(gram.T, -1)


@jit
def _fill(
    by_item: tuple[Array, Array, Array], users: int, block: Array, head: Array, known: int, gram: Array
) -> None:
    """Each item meets the items before it in the block, through its users. The first `known` rows are in `head`."""
    starts, user_keys, weights = by_item
    firsts = np.zeros(users + 1, np.uint32)
    for item in block:
        for entry in range(starts[item], starts[item + 1]):
            firsts[user_keys[entry] + 1] += 1
    for user in range(users):
        firsts[user + 1] += firsts[user]
    # Each user's items so far, as places in the block.
    ends, places, amounts = firsts.copy(), np.empty(firsts[users], np.uint32), np.empty(firsts[users])
    sums = np.zeros(len(block))
    for row in range(len(block)):
        item = block[row]
        for entry in range(starts[item], starts[item + 1]):
            user, weight = user_keys[entry], weights[entry]
            places[ends[user]], amounts[ends[user]] = row, weight
            ends[user] += 1
            if row >= known:
                for at in range(np.uint64(firsts[user]), np.uint64(ends[user])):
                    sums[places[at]] += weight * amounts[at]
        if row < known:
            for col in range(row + 1):
                gram[row, col] = head[item, np.uint64(block[col])]
        else:
            for col in range(row + 1):
                gram[row, col] = sums[col]
                sums[col] = 0
