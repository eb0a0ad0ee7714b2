{% from 'macros/blend.sql' import closeness, shaped, viewed %}
{% from 'macros/exact.sql' import on_grid %}
-- What the blend is learned from. One row per candidate.
with asked as (
    -- Each candidate beside each item of its user's history. Following every link would be far more rows.
    select
{% for view in views %}
        histories.as_{{ view }},
{% endfor %}
        histories.length,
        histories.user_key,
        histories.item_key,
        candidates.item_key as candidate_key
    from {{ candidates }} as candidates
    join {{ histories }} as histories on histories.user_key = candidates.user_key{{ joined_first() }}
),

from_items as (
    select
        histories.user_key,
{% for term in terms %}
{% set value %}{{ viewed(term.view) }} * {{ shaped(term) }}{% endset %}
        sum({{ on_grid(value) }}) as {{ term.name }}_term,
{% endfor %}
        histories.candidate_key as item_key
    from asked as histories
    join {{ tables.links }} as links
        on links.item_key = histories.item_key and links.similar_key = histories.candidate_key
    group by histories.user_key, histories.candidate_key
){% for route, relation in people %},

from_{{ route }} as (
    select candidates.user_key, candidates.item_key, sum({{ on_grid('theirs.amount') }}) as total
    from (
        select people.user_key, user_item_weights.item_key, {{ closeness(route, likeness_power) }} * user_item_weights.weight as amount
        from {{ relation }} as people
        join {{ tables.user_item_weights }} as user_item_weights on user_item_weights.user_key = people.similar_key{{ joined_first() }}
    ) as theirs
    join {{ candidates }} as candidates on candidates.user_key = theirs.user_key and candidates.item_key = theirs.item_key
    group by candidates.user_key, candidates.item_key
){% endfor %}


select
    candidates.user_key,
    candidates.item_key,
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
{% for feature in habit_features %}
    coalesce(own.{{ feature }}, 0) as {{ feature }},
{% endfor %}
    coalesce(lengths.length, 0) as length,
    candidates.hit
from {{ candidates }} as candidates
join {{ tables.item_features }} as item_features on item_features.item_key = candidates.item_key
left join (select user_key, max(length) as length from {{ histories }} as histories group by user_key) as lengths
    on lengths.user_key = candidates.user_key
{% if habit_features %}
left join {{ histories }} as own on own.user_key = candidates.user_key and own.item_key = candidates.item_key
{% endif %}
left join from_items on from_items.user_key = candidates.user_key and from_items.item_key = candidates.item_key
{% for route, _ in people %}
left join from_{{ route }}
    on from_{{ route }}.user_key = candidates.user_key and from_{{ route }}.item_key = candidates.item_key
{% endfor %}
{% if 'popular_items' in tables %}
left join {{ tables.popular_items }} as popular_items on popular_items.item_key = candidates.item_key
{% endif %}
