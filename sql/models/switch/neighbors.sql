-- An item's neighbours come from the last member that has any for it. One row per item and rank.
with offered as (
{% for neighbors in lists %}
    {{ 'union all' if not loop.first else '' }}
    select item_key, similar_key, rank, score, {{ loop.index }} as member from {{ neighbors }} as neighbors
{% endfor %}
),

latest as (
    select item_key, max(member) as member
    from offered
    group by item_key
)

select offered.item_key, offered.similar_key, offered.rank, offered.score
from offered
join latest on latest.item_key = offered.item_key and latest.member = offered.member
