"""User-based lists with similaripy. Usage: python -m benchmarks.peers.similaripy_users LOG FOLDER [ITEMS]

With ITEMS, it also stores that many neighbours of each item, as every build of sqlrec does.
"""

import sys
from pathlib import Path

import similaripy
from scipy import sparse

from benchmarks.peers.tables import LIST_LENGTH, NEIGHBORS, read_log, write_scores


def main(log: str, folder: Path, item_neighbors: int = 0) -> None:
    seen, users, items = read_log(log)
    oneself = sparse.identity(len(users), dtype=seen.dtype, format="csr")
    similar = similaripy.cosine(
        seen, seen.T.tocsr(), k=NEIGHBORS, filter_cols=oneself, format_output="csr", verbose=False
    )
    write_scores(folder / "similar_users.parquet", similar.tocoo(copy=False), user_id=users, similar_id=users)
    lists = similaripy.dot_product(similar, seen, k=LIST_LENGTH, filter_cols=seen, verbose=False)
    write_scores(folder / "recommendations.parquet", lists, user_id=users, item_id=items)
    if item_neighbors:
        itself = sparse.identity(len(items), dtype=seen.dtype, format="csr")
        nearest = similaripy.cosine(seen.T.tocsr(), seen, k=item_neighbors, filter_cols=itself, verbose=False)
        write_scores(folder / "similar_items.parquet", nearest, item_id=items, similar_id=items)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), *map(int, sys.argv[3:]))
