"""FP-growth in C. Usage: python -m benchmarks.peers.pyfim_itemsets BASKETS SUPPORT FOLDER"""

import sys
from pathlib import Path

import fim
import pyarrow as pa
from pyarrow import parquet

if __name__ == "__main__":
    baskets = [line.split() for line in Path(sys.argv[1]).read_text().splitlines() if line.strip()]
    found = fim.fpgrowth(baskets, supp=100 * float(sys.argv[2]), report="a")
    table = pa.table({"items": [items for items, _ in found], "count": [count for _, count in found]})
    parquet.write_table(table, Path(sys.argv[3], "itemsets.parquet"))
