{% from 'macros/blend.sql' import shaped %}
{% from 'macros/exact.sql' import on_grid %}
-- What the blend is learned from. One row per candidate of each user who has a hit among theirs.
with marked as (
    select
        ranked.user_key,
        ranked.item_key,
        case when truth.item_key is null then 0 else 1 end as hit
    from {{ ranked }} as ranked
    left join {{ truth }} as truth on truth.user_key = ranked.user_key and truth.item_key = ranked.item_key
),

candidates as (
    select * from marked where user_key in (select user_key from marked where hit = 1)
),

from_items as (
    select
        candidates.user_key,
{% for term in terms %}
{% set value %}histories.as_{{ term.view }} * {{ shaped(term) }}{% endset %}
        sum({{ on_grid(value) }}) as {{ term.name }}_term,
{% endfor %}
        candidates.item_key
    from candidates
    join {{ histories }} as histories on histories.user_key = candidates.user_key
    join {{ tables.links }} as links
        on links.item_key = histories.item_key and links.similar_key = candidates.item_key
    group by candidates.user_key, candidates.item_key
){% for route, relation in people %},

from_{{ route }} as (
    select candidates.user_key, candidates.item_key, sum({{ on_grid('people.score * user_item_weights.weight') }}) as total
    from candidates
    join {{ relation }} as people on people.user_key = candidates.user_key
    join {{ tables.user_item_weights }} as user_item_weights
        on user_item_weights.user_key = people.similar_key and user_item_weights.item_key = candidates.item_key
    group by candidates.user_key, candidates.item_key
){% endfor %}


select
    candidates.user_key,
{% for term in terms %}
    coalesce(from_items.{{ term.name }}_term, 0) as {{ term.name }}_term,
{% endfor %}
{% for route, _ in people %}
    coalesce(from_{{ route }}.total, 0) as {{ route }}_term,
{% endfor %}
{% if 'popular_items' in tables %}
    coalesce(popular_items.weight, 0) as trending_term,
{% endif %}
{% for feature in item_features %}
    item_features.{{ feature }},
{% endfor %}
    candidates.hit
from candidates
join {{ tables.item_features }} as item_features on item_features.item_key = candidates.item_key
left join from_items on from_items.user_key = candidates.user_key and from_items.item_key = candidates.item_key
{% for route, _ in people %}
left join from_{{ route }}
    on from_{{ route }}.user_key = candidates.user_key and from_{{ route }}.item_key = candidates.item_key
{% endfor %}
{% if 'popular_items' in tables %}
left join {{ tables.popular_items }} as popular_items on popular_items.item_key = candidates.item_key
{% endif %}
order by candidates.user_key, candidates.item_key
