-- The items that each term leads to. One row per term and item.
-- A very common term leads only to the eligible items that it weighs most in, which bounds the work.
select item_key, term_key, weight
from {{ vectors }} as vectors
where holders <= {{ limit }}
union all
select item_key, term_key, weight
from (
    select
        vectors.item_key,
        vectors.term_key,
        vectors.weight,
        row_number() over (partition by vectors.term_key order by vectors.weight desc, vectors.item_key) as place
    from {{ vectors }} as vectors
{% if allowed %}
    join {{ allowed }} as allowed on allowed.item_key = vectors.item_key
{% endif %}
    where vectors.holders > {{ limit }}
) as crowded
where place <= {{ limit }}
