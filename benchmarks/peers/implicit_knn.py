"""The main job with implicit. Usage: python -m benchmarks.peers.implicit_knn LOG FOLDER"""

import sys
from pathlib import Path

import numpy as np
from implicit.nearest_neighbours import CosineRecommender, NearestNeighboursScorer
from scipy import sparse

from benchmarks.peers.tables import LIST_LENGTH, NEIGHBORS, read_log, write_scores


def without_self(similar: sparse.csr_matrix) -> sparse.csr_matrix:
    rows = np.repeat(np.arange(similar.shape[0], dtype=np.int32), np.diff(similar.indptr))
    similar.data[rows == similar.indices] = 0
    similar.eliminate_zeros()
    # A row still too long lost itself among ties at cosine 1, so any one of them can go.
    similar.data[similar.indptr[:-1][np.diff(similar.indptr) > NEIGHBORS]] = 0
    similar.eliminate_zeros()
    return similar


def main(log: str, folder: Path) -> None:
    seen, users, items = read_log(log)
    seen = seen.astype(np.float64)  # implicit's neighbour code takes doubles only.
    model = CosineRecommender(K=NEIGHBORS + 1)
    model.fit(seen, show_progress=False)
    model.similarity = without_self(model.similarity)
    model.scorer = NearestNeighboursScorer(model.similarity)
    similar = model.similarity.tocoo(copy=False)
    write_scores(folder / "similar_items.parquet", similar, item_id=items, similar_id=items)

    everyone = np.arange(len(users), dtype=np.int32)
    best, scores = model.recommend(everyone, seen, N=LIST_LENGTH)
    found = scores > 0  # Short lists are padded, and seen items come back with a score of 0.
    lists = sparse.coo_array((scores[found], (found.nonzero()[0], best[found])), shape=seen.shape)
    write_scores(folder / "recommendations.parquet", lists, user_id=users, item_id=items)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
