{% from 'macros/exact.sql' import on_grid, rounded %}
{% set best_first = 'order by score desc, tie_break' %}
-- DuckDB only. A cart's list in a published copy: what its items point to, and then popular items.
-- One row per rank.
with given as (
{{ given }}
),

totals as (
    select links.similar_id as item_id, sum({{ on_grid('links.score') }}) as score
    from {{ links }} as links
    where cast(links.item_id as varchar) in (select item_id from given)
    group by links.similar_id
),

candidates as (
    select
        items.item_id,
        items.category,
        coalesce({{ rounded('totals.score') }}, 0) as score,
        case when totals.score is null then items.place else items.item_key end as tie_break,
        case when totals.score is null then 'popular' else {{ model }} end as source
    from {{ items }} as items
    left join totals on totals.item_id = items.item_id
    where not exists (select 1 from given where given.item_id = cast(items.item_id as varchar))
),

{% if cap %}
placed as (
    select *, row_number() over (partition by category {{ best_first }}) as place from candidates
),

{% endif %}
ranked as (
    select *, cast(row_number() over ({{ best_first }}) as integer) as rank
{% if cap %}
    from placed
    where category is null or place <= {{ cap }}
{% else %}
    from candidates
{% endif %}
)

select {{ model }} as model, rank, ranked.item_id, {{ 'titles.title' if titles else 'cast(null as varchar) as title' }}, score, source
from ranked
{% if titles %}
left join {{ titles }} as titles on titles.item_id = ranked.item_id
{% endif %}
