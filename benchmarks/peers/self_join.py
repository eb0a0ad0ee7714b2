"""Cosine neighbours the obvious way. Usage: python -m benchmarks.peers.self_join LOG FOLDER"""

import sys
from pathlib import Path

import duckdb

NEIGHBORS = """
with seen as materialized (
    select distinct user_id, item_id
    from read_csv($log, header = true, all_varchar = true)
),
counts as (
    select item_id, count(*) as users
    from seen
    group by item_id
),
pairs as (
    select seen.item_id, other.item_id as similar_id, count(*) as together
    from seen
    join seen as other on other.user_id = seen.user_id and other.item_id <> seen.item_id
    group by seen.item_id, other.item_id
)
select pairs.item_id, similar_id, together / sqrt(counts.users * other.users) as score
from pairs
join counts on counts.item_id = pairs.item_id
join counts as other on other.item_id = pairs.similar_id
qualify row_number() over (
    partition by pairs.item_id order by score desc, other.users desc, similar_id
) <= 100
"""

if __name__ == "__main__":
    target = str(Path(sys.argv[2], "similar_items.parquet"))
    duckdb.execute(f"copy ({NEIGHBORS}) to $target", {"log": sys.argv[1], "target": target})
