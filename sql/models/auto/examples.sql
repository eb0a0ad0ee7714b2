-- What the blend is learned from, beside its terms between items. One row per candidate.
select
    candidates.user_key,
    candidates.item_key,
{% for route, _ in by_people %}
    coalesce(by_{{ route }}.score, 0) as {{ route }}_term,
{% endfor %}
{% if popular_items %}
    coalesce(popular_items.weight, 0) as trending_term,
{% endif %}
{% for feature in features %}
    item_features.{{ feature }},
{% endfor %}
{% for feature in habit_features %}
    coalesce(own.{{ feature }}, 0) as {{ feature }},
{% endfor %}
    coalesce(lengths.length, 0) as length,
    candidates.stands_for,
    candidates.hit
from {{ candidates }} as candidates
join {{ item_features }} as item_features on item_features.item_key = candidates.item_key
left join (select user_key, max(length) as length from {{ histories }} as histories group by user_key) as lengths
    on lengths.user_key = candidates.user_key
{% if habit_features %}
left join {{ histories }} as own on own.user_key = candidates.user_key and own.item_key = candidates.item_key
{% endif %}
{% for route, scores in by_people %}
left join {{ scores }} as by_{{ route }}
    on by_{{ route }}.user_key = candidates.user_key and by_{{ route }}.item_key = candidates.item_key
{% endfor %}
{% if popular_items %}
left join {{ popular_items }} as popular_items on popular_items.item_key = candidates.item_key
{% endif %}
