"""The solves behind `svd` and `nmf`. A matrix here is sparse, and its row and column 0 are empty."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Array = NDArray[Any]
SEED = 0
# Directions this much weaker than the strongest are rounding noise.
NEGLIGIBLE = 1e-6
NMF_TOLERANCE = 1e-4


def matrix_of(entries: dict[str, Array], columns: int = 0) -> sparse.csr_array:
    """Zeros that are given stay as entries. Columns are sorted, so the order of `entries` changes nothing."""
    users, items = entries["user_key"], entries["item_key"]
    shape = (int(users.max(initial=0)) + 1, columns or int(items.max(initial=0)) + 1)
    matrix = sparse.csr_array((entries["amount"].astype(np.float64), (users, items)), shape)
    matrix.sort_indices()
    return matrix


def as_rows(key: str, factors: Array, keys: Array) -> dict[str, Array]:
    """The rows `keys` of `factors`, as the columns of a table. Factors count from 1."""
    count = factors.shape[1]
    return {
        key: np.repeat(keys.astype(np.int32), count),
        "factor": np.tile(np.arange(1, count + 1, dtype=np.int32), len(keys)),
        "weight": factors[keys].ravel(),
    }


def truncated_svd(
    matrix: sparse.csr_array, rank: int, plus: tuple[Array, Array] | None = None
) -> tuple[Array, Array]:
    """The largest singular values, and their right vectors, of matrix + plus[0] @ plus[1].T, which is never formed."""
    from scipy.sparse.linalg import LinearOperator, eigsh

    left, right = plus or (np.zeros((matrix.shape[0], 0)), np.zeros((matrix.shape[1], 0)))
    transposed = matrix.T

    def by_users(vectors: Array) -> Array:
        return np.asarray(matrix @ vectors + left @ (right.T @ vectors) if plus else matrix @ vectors)

    def by_items(vectors: Array) -> Array:
        return np.asarray(transposed @ vectors + right @ (left.T @ vectors) if plus else transposed @ vectors)

    # The eigenvectors of the smaller Gram matrix are the cheaper ones to find.
    size = min(matrix.shape)
    first, second = (by_users, by_items) if size == matrix.shape[1] else (by_items, by_users)
    start = np.random.default_rng(SEED).standard_normal(size)
    if not first(start).any():
        return np.zeros(0), np.zeros((matrix.shape[1], 0))
    gram = LinearOperator((size, size), lambda vector: second(first(vector)), dtype=np.float64)
    squares, vectors = eigsh(gram, min(rank, size - 1), v0=start, tol=1e-8, rng=SEED)
    kept = np.flatnonzero(squares > squares.max() * NEGLIGIBLE**2)[::-1]
    values, vectors = np.sqrt(squares[kept]), vectors[:, kept]
    return values, vectors if first is by_users else by_items(vectors) / values


def filled_svd(
    residuals: sparse.csr_array, user_parts: Array, item_parts: Array, known: Array, rank: int
) -> Array:
    """The item factors of residuals + a user's part + an item's part. `known` marks the items that are columns."""
    has_row = np.diff(residuals.indptr) > 0
    plus = (np.column_stack([user_parts, has_row]), np.column_stack([known, item_parts]))
    return truncated_svd(residuals, rank, plus)[1]


def nndsvd(matrix: sparse.csr_array, rank: int) -> tuple[Array, Array]:
    """A non-negative start: the larger one-signed part of each singular pair (Boutsidis and Gallopoulos 2008)."""
    values, items = truncated_svd(matrix, rank)
    users = matrix @ items / values

    def size(factors: Array) -> Array:
        return np.asarray(np.linalg.norm(np.maximum(factors, 0), axis=0))

    signs = np.where(size(users) * size(items) >= size(-users) * size(-items), 1, -1)
    users, items = np.maximum(users * signs, 0), np.maximum(items * signs, 0)
    shares = np.sqrt(values * size(users) * size(items))
    return users * (shares / size(users)), items * (shares / size(items))


def nmf(matrix: sparse.csr_array, rank: int, iterations: int) -> Array:
    """Item factors, each of length 1, by coordinate descent on the squared error (Cichocki and Phan 2009)."""
    from sqlrec.models.shared.solver_loops import descend

    users, items = map(np.ascontiguousarray, nndsvd(matrix, rank))
    transposed, first = matrix.T.tocsr(), 0.0
    for _ in range(iterations):
        slope = descend(users, items.T @ items, matrix @ items, 1)
        slope += descend(items, users.T @ users, transposed @ users, 1)
        first = first or slope
        if slope <= first * NMF_TOLERANCE:
            break
    lengths = np.linalg.norm(items, axis=0)
    return np.ascontiguousarray(items[:, lengths > 0] / lengths[lengths > 0])


def non_negative_users(histories: sparse.csr_array, items: Array, sweeps: int) -> Array:
    """What sql/models/shared/factors/solved.sql gives one user, for all of them."""
    from sqlrec.models.shared.solver_loops import descend

    users = np.zeros((histories.shape[0], items.shape[1]))
    descend(users, items.T @ items, histories @ items, sweeps)
    return users


def biased_factors(
    ratings: sparse.csr_array, ridges: Array, iterations: int, sweeps: int = 0
) -> tuple[Array, Array]:
    """Alternating least squares on centred ratings: the items' factors, then their biases.

    `ridges` has one entry for the bias, then one for each factor. With `sweeps` of descent, no factor is negative.
    """
    transposed = ratings.T.tocsr()
    # Starting from the leading singular vectors saves half of the iterations.
    values, vectors = truncated_svd(ratings, len(ridges) - 1)
    items = np.zeros((ratings.shape[1], len(ridges)))
    items[:, 1 : len(values) + 1] = vectors * np.sqrt(values)
    for _ in range(iterations):
        users = least_squares(ratings, *with_unit(items), ridges, sweeps)
        items = least_squares(transposed, *with_unit(users), ridges, sweeps)
    return with_unit(items)


def with_unit(solved: Array) -> tuple[Array, Array]:
    """Take the biases out of column 0, and put 1 there for the other side's bias to multiply."""
    factors = solved.copy()
    factors[:, 0] = 1
    return factors, solved[:, 0].copy()


def least_squares(
    ratings: sparse.csr_array, factors: Array, offsets: Array, ridges: Array, sweeps: int = 0
) -> Array:
    """For each row, the ridge regression of its known ratings, less the columns' offsets, on their factors."""
    from sqlrec.models.shared.solver_loops import regress

    solved = np.zeros((ratings.shape[0], len(ridges)))
    starts, columns = ratings.indptr.astype(np.int64), ratings.indices.astype(np.int32, copy=False)
    regress(starts, columns, ratings.data - offsets[columns], factors, ridges, solved, sweeps)
    return solved
