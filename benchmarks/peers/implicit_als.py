"""Lists from implicit's ALS at its defaults. Usage: python -m benchmarks.peers.implicit_als LOG FOLDER"""

import sys
from pathlib import Path

import numpy as np
from implicit.als import AlternatingLeastSquares
from scipy import sparse
from threadpoolctl import threadpool_limits

from benchmarks.peers.tables import LIST_LENGTH, read_log, write_scores


def main(log: str, folder: Path) -> None:
    seen, users, items = read_log(log)
    everyone = np.arange(len(users), dtype=np.int32)
    # implicit asks for this: its own threads are quicker than the matrix library's.
    with threadpool_limits(1, "blas"):
        model = AlternatingLeastSquares(random_state=0)
        model.fit(seen, show_progress=False)
        best, scores = model.recommend(everyone, seen, N=LIST_LENGTH)
    lists = sparse.coo_array((scores.ravel(), (everyone.repeat(LIST_LENGTH), best.ravel())), shape=seen.shape)
    write_scores(folder / "recommendations.parquet", lists, user_id=users, item_id=items)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
