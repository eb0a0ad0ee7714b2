"""Reading and writing for the Python peers, with ids kept as dictionaries from end to end."""

from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv, parquet
from scipy import sparse

NEIGHBORS = 100
LIST_LENGTH = 10


def read_log(path: str) -> tuple[sparse.csr_matrix, pa.Array, pa.Array]:
    """The binary user-by-item matrix, the user ids and the item ids."""
    # Large blocks: each has its own dictionary, and those must be merged.
    encoded = pa.dictionary(pa.int32(), pa.string())
    table = csv.read_csv(
        path,
        read_options=csv.ReadOptions(block_size=64 << 20),
        convert_options=csv.ConvertOptions(column_types={"user_id": encoded, "item_id": encoded}),
    ).unify_dictionaries()
    users, items = table["user_id"].combine_chunks(), table["item_id"].combine_chunks()
    matrix = sparse.csr_matrix(
        (np.ones(len(users), np.float32), (users.indices.to_numpy(), items.indices.to_numpy())),
        shape=(len(users.dictionary), len(items.dictionary)),
    )
    matrix.data[:] = 1
    return matrix, users.dictionary, items.dictionary


def write_scores(path: Path, scores: sparse.coo_array, **ids: pa.Array) -> None:
    """Write the positive entries. `ids` names and labels the row column, then the other."""
    keep = slice(None) if scores.data.all() else scores.data > 0
    columns = {
        name: pa.DictionaryArray.from_arrays(codes[keep], labels, safe=False)
        for (name, labels), codes in zip(ids.items(), (scores.row, scores.col), strict=True)
    }
    # Few row groups and a roomy dictionary page, or the ids are written out again and again.
    parquet.write_table(
        pa.table({**columns, "score": scores.data[keep].astype(np.float32, copy=False)}),
        path,
        row_group_size=1 << 26,
        use_dictionary=list(ids),
        dictionary_pagesize_limit=1 << 28,
        write_statistics=False,
    )
