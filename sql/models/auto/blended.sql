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
            {{ '' if loop.first else '+ ' }}{{ weight }} * {{ shaped(term) }}
{% endfor %}
        ) as weight
    from {{ links }} as links
    join {{ boosts }} as boosts on boosts.item_key = links.similar_key
) as weighed
where weight <> 0
{% endfor %}
