"""The main job with similaripy. Usage: python -m benchmarks.peers.similaripy_knn LOG FOLDER"""

import sys
from pathlib import Path

import similaripy
from scipy import sparse

from benchmarks.peers.tables import LIST_LENGTH, NEIGHBORS, read_log, write_scores


def main(log: str, folder: Path) -> None:
    seen, users, items = read_log(log)
    itself = sparse.identity(len(items), dtype=seen.dtype, format="csr")
    similar = similaripy.cosine(
        seen.T.tocsr(), seen, k=NEIGHBORS, filter_cols=itself, format_output="csr", verbose=False
    )
    write_scores(folder / "similar_items.parquet", similar.tocoo(copy=False), item_id=items, similar_id=items)
    lists = similaripy.dot_product(seen, similar, k=LIST_LENGTH, filter_cols=seen, verbose=False)
    write_scores(folder / "recommendations.parquet", lists, user_id=users, item_id=items)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
