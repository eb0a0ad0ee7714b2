{% from 'macros/blend.sql' import shaped, inner_key %}
-- The blend: what a history item adds to another item's score. One row per view and pair.
-- via_key is the product's inner key, under the name that every released database stores it by.
{% for view, terms in by_view %}
{{ 'union all' if not loop.first else '' }}
select via_key, item_key, weight
from (
    select
        {{ inner_key(view, 'links.item_key') }} as via_key,
        links.similar_key as item_key,
        boosts.boost * (
{% for term, weight in terms %}
            {{ '' if loop.first else '+ ' }}{{ weight }} * {{ shaped(term) }}{{ ' * repeat_boosts.boost' if repeat_boosts and term.signal == 'repeats' else '' }}
{% endfor %}
        ) as weight
    from {{ links }} as links
    join {{ boosts }} as boosts on boosts.item_key = links.similar_key
{% if repeat_boosts %}
    join {{ repeat_boosts }} as repeat_boosts on repeat_boosts.item_key = links.similar_key
{% endif %}
) as weighed
where weight <> 0
{% endfor %}
