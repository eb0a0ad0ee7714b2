{% from 'macros/blend.sql' import inner_key, shaped %}
{% from 'macros/exact.sql' import on_grid %}
-- What a history item adds to another item's score, in the view "{{ view }}". One row per signal and pair.
-- via_key holds the history item's key, times 7, plus a number for the view, so that one join scores every view.
-- Adding 65536 and taking it off again rounds to a grid, where any order of rows gives one sum.
{% for signal, links, weights in signals %}
{% set by_repeats = repeat_boosts and signal == 'repeats' %}
{% set weight -%}
    boosts.boost{{ ' * repeat_boosts.boost' if by_repeats else '' }} * (
{% for shape, weight in weights.items() %}
        {{ '' if loop.first else '+ ' }}{{ weight }} * {{ shaped(shape) }}
{% endfor %}
    )
{%- endset %}
{% if not loop.first %}
union all
{% endif %}
select
    {{ inner_key(view, 'links.item_key') }} as via_key,
    links.similar_key as item_key,
    {{ on_grid(weight) }} as weight
from {{ links }} as links
join {{ boosts }} as boosts on boosts.item_key = links.similar_key
{% if by_repeats %}
join {{ repeat_boosts }} as repeat_boosts on repeat_boosts.item_key = links.similar_key
{% endif %}
{% if 'niche' in weights %}
join {{ item_features }} as from_item on from_item.item_key = links.item_key
{% endif %}
{% if '' not in weights %}
where links.score > 0
{% endif %}
{% endfor %}
