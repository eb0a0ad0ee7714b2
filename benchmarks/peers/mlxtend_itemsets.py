"""FP-growth in mlxtend. Usage: python -m benchmarks.peers.mlxtend_itemsets BASKETS SUPPORT FOLDER"""

import sys
from collections import Counter
from pathlib import Path

import pandas as pd
from mlxtend.frequent_patterns import fpgrowth
from mlxtend.preprocessing import TransactionEncoder

if __name__ == "__main__":
    baskets = [line.split() for line in Path(sys.argv[1]).read_text().splitlines() if line.strip()]
    support = float(sys.argv[2])
    # The frame has a column for each item, so leaving out the rare ones first saves most of its time.
    counts = Counter(item for basket in baskets for item in basket)
    common = {item for item, count in counts.items() if count / len(baskets) >= support}
    baskets = [[item for item in basket if item in common] for basket in baskets]
    encoder = TransactionEncoder().fit(baskets)
    frame = pd.DataFrame(encoder.transform(baskets), columns=encoder.columns_)
    found = fpgrowth(frame, min_support=support, use_colnames=True)
    counted = (found["support"] * len(baskets)).round().astype(int)
    table = pd.DataFrame({"items": found["itemsets"].map(list), "count": counted})
    table.to_parquet(Path(sys.argv[3], "itemsets.parquet"))
