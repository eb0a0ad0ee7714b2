"""Content, factor and hybrid models with scikit-learn and implicit: similar items, and everyone's top 10.

Usage: python -m benchmarks.peers.sklearn_models MODEL LOG FOLDER. Titles are in LOG.items.csv.
"""

import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv
from scipy import sparse
from sklearn.preprocessing import normalize

from benchmarks.peers.tables import LIST_LENGTH, NEIGHBORS, read_log, write_scores

CELLS_A_BLOCK = 4_000_000
DEPTH = 50


def best(left, right, excluded, k: int) -> sparse.csr_array:
    """The k largest entries in each row of left @ right.T, apart from those of `excluded`."""
    right = right.T.tocsr() if sparse.issparse(right) else right.T
    k, step = min(k, right.shape[1]), max(1, CELLS_A_BLOCK // right.shape[1])
    columns, values = [], []
    for first in range(0, left.shape[0], step):
        scores = left[first : first + step] @ right
        scores = scores.toarray() if sparse.issparse(scores) else scores
        scores[excluded[first : first + step].nonzero()] = 0
        columns.append(np.argpartition(-scores, k - 1, axis=1)[:, :k].copy())
        values.append(np.take_along_axis(scores, columns[-1], axis=1).clip(0))
    starts = np.arange(left.shape[0] + 1) * k
    return sparse.csr_array((np.vstack(values).ravel(), np.vstack(columns).ravel(), starts), excluded.shape)


def nearest(vectors, k: int) -> sparse.csr_array:
    vectors = normalize(vectors)
    return best(vectors, vectors, sparse.eye_array(vectors.shape[0], format="csr"), k)


def content(seen, titles, n, rows=slice(None)):
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectors = TfidfVectorizer(dtype=np.float32).fit_transform(titles())
    return nearest(vectors, 50), best(normalize(seen[rows] @ vectors), vectors, seen[rows], n)


def svd(seen, titles, n):
    from sklearn.decomposition import TruncatedSVD

    model = TruncatedSVD(32, random_state=0)
    users = model.fit_transform(seen)
    return nearest(model.components_.T * model.singular_values_, 20), best(
        users, model.components_.T, seen, n
    )


def nmf(seen, titles, n):
    from sklearn.decomposition import NMF

    model = NMF(32, init="nndsvd", max_iter=50, random_state=0)
    users = model.fit_transform(seen)
    return nearest(model.components_.T, 20), best(users, model.components_.T, seen, n)


def item_knn(seen, n, rows=slice(None)):
    from implicit.nearest_neighbours import CosineRecommender

    seen, model = seen.astype(np.float64), CosineRecommender(K=NEIGHBORS + 1)
    model.fit(seen, show_progress=False)
    seen = seen[rows]
    items, scores = model.recommend(np.arange(seen.shape[0]), seen, N=n)
    found = scores > 0
    lists = sparse.csr_array((scores[found], (found.nonzero()[0], items[found])), seen.shape)
    return sparse.csr_array(model.similarity), lists


def keep(scores: sparse.csr_array, k: int) -> sparse.csr_array:
    rows = np.repeat(np.arange(scores.shape[0]), np.diff(scores.indptr))
    order = np.lexsort((-scores.data, rows))
    kept = order[np.arange(len(rows)) - scores.indptr[rows] < k]
    return sparse.csr_array((scores.data[kept], (rows[kept], scores.indices[kept])), scores.shape)


def ensemble(seen, titles, n):
    members = zip(item_knn(seen, DEPTH), svd(seen, titles, DEPTH), (DEPTH, n), strict=True)
    return [keep(sparse.csr_array(normalize(a, "max") + normalize(b, "max")), k) for a, b, k in members]


def switch(seen, titles, n):
    is_new = np.diff(seen.indptr) < 3
    # Neither library takes an empty set of users.
    is_new[0] = True
    new, old = np.flatnonzero(is_new), np.flatnonzero(~is_new)
    (_, first), (similar, later) = content(seen, titles, n, new), item_knn(seen, n, old)
    return similar, sparse.vstack([first, later], format="csr")[np.argsort(np.concatenate([new, old]))]


def main(model: str, log: str, folder: Path) -> None:
    seen, users, items = read_log(log)

    def titles() -> list[str]:
        catalog = csv.read_csv(
            f"{log}.items.csv", convert_options=csv.ConvertOptions(column_types={"item_id": pa.string()})
        )
        return catalog["title"].take(pc.index_in(items, catalog["item_id"])).to_pylist()

    models = {each.__name__: each for each in (content, svd, nmf, ensemble, switch)}
    similar, lists = models[model](seen, titles, LIST_LENGTH)
    write_scores(folder / "similar_items.parquet", similar.tocoo(), item_id=items, similar_id=items)
    write_scores(folder / "recommendations.parquet", lists.tocoo(), user_id=users, item_id=items)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
