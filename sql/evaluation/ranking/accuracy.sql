{% macro discount(rank) %}ln({{ 2.0 }}) / ln(cast({{ rank }} + 1 as {{ double }})){% endmacro %}
-- How good each list is. One row per judged user; with no hit, or no list, everything is 0.
with hits as (
    select
        lists.user_key,
        lists.rank,
        truth.is_touched,
        row_number() over (partition by lists.user_key order by lists.rank) as hit
    from {{ lists }} as lists
    join {{ truth }} as truth on truth.user_key = lists.user_key and truth.item_key = lists.item_key
),

found as (
    select
        user_key,
        cast(count(*) as {{ double }}) as hits,
        cast(min(rank) as {{ double }}) as first_rank,
        sum(cast(hit as {{ double }}) / rank) as precisions,
        sum({{ discount('rank') }}) as dcg,
        sum(case when is_touched then 1 else 0 end) as hits_touched,
        sum(case when is_touched then 0 else 1 end) as hits_discovered,
        sum(case when is_touched then {{ discount('rank') }} end) as dcg_touched,
        sum(case when not is_touched then {{ discount('rank') }} end) as dcg_discovered
    from hits
    group by user_key
),

-- The best possible list has a hit at every rank, until the test items run out.
ideal as (
    select place as hits, sum({{ discount('place') }}) over (order by place) as dcg
    from (select row_number() over (order by user_key, item_key) as place from (
        select user_key, item_key from {{ truth }} as truth limit {{ n }}
    ) as any_rows) as places
)

select
    judged.user_id,
    judged.history,
    judged.test_items,
    judged.touched_items,
    -- Each kind of test item alone. Recall and nDCG are null for a user who has none of that kind.
{% for kind in ['touched', 'discovered'] %}
    coalesce(found.hits_{{ kind }}, 0) as hits_{{ kind }},
    cast(coalesce(found.hits_{{ kind }}, 0) as {{ double }}) / nullif(judged.{{ kind }}_items, 0) as recall_{{ kind }},
    coalesce(found.dcg_{{ kind }}, 0) / ideal_{{ kind }}.dcg as ndcg_{{ kind }},
{% endfor %}
    coalesce(found.hits / {{ n }}, 0) as {{ 'precision' | identifier }},
    coalesce(found.hits / judged.test_items, 0) as recall,
    coalesce(2 * found.hits / ({{ n }} + judged.test_items), 0) as f1,
    coalesce(found.precisions / ideal.hits, 0) as {{ 'map' | identifier }},
    coalesce(found.dcg / ideal.dcg, 0) as ndcg,
    coalesce(1 / found.first_rank, 0) as mrr,
    case when found.hits > 0 then {{ 1.0 }} else 0 end as hit_rate
from {{ judged }} as judged
join ideal on ideal.hits = least(judged.test_items, {{ n }})
left join ideal as ideal_touched on ideal_touched.hits = least(judged.touched_items, {{ n }})
left join ideal as ideal_discovered on ideal_discovered.hits = least(judged.discovered_items, {{ n }})
left join found on found.user_key = judged.user_key
