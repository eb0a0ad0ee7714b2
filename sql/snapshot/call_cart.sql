-- DuckDB only. A cart's list from the copy's own function, in the columns that `recommend` always gives.
select model, cast(null as varchar) as user_id, rank, item_id, title, score, source, arm,
    cast(null as varchar) as reason, cast(null as varchar) as reason_title
from recommend_cart([{{ commas(items) }}], {{ n }})
order by rank
