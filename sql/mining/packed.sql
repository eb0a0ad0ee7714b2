-- The same occurrences as bit sets, for DuckDB alone. One row per itemset and run of {{ width }} transactions.
select
    (part - 1) // {{ width }} as part,
    set_key,
    parent_key,
    item_key,
    has_twin,
    bitstring_agg((part - 1) % {{ width }}, 0, {{ width - 1 }}) as bits
from {{ occurrences }}
group by all
