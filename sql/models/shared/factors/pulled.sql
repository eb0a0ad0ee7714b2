{% set width = 16 %}
-- A history item's amount, times the dot product of its factors with a listed item's. One row per pair and history item.
-- A row holds {{ width }} factors side by side, so the join has that many times fewer. Lists would not spill to disk.
with blocks as (
    select
        item_key,
        factor - factor % {{ width }} as block,
{% for place in range(width) %}
        sum(case when factor % {{ width }} = {{ place }} then weight else 0 end) as weight_{{ place }}{{ '' if loop.last else ',' }}
{% endfor %}
    from {{ items }} as items
    where item_key in (
        select item_key from {{ pairs }} as pairs
        union
        select item_key from {{ pulls }} as pulls where user_key in (select user_key from {{ pairs }} as pairs)
    )
{% if ridges %}
        -- The first factor and the last are the biases, which no item accounts for.
        and factor between 2 and {{ ridges | length }}
{% endif %}
    group by item_key, block
),

-- Each side is tied to its user first, or the two could be joined on the block alone.
listed as {{ worked_out_first() }}(
    select pairs.user_key, blocks.*
    from {{ pairs }} as pairs
    join blocks on blocks.item_key = pairs.item_key
),

own as {{ worked_out_first() }}(
    select pulls.user_key, pulls.amount, blocks.*
    from {{ pulls }} as pulls
    join blocks on blocks.item_key = pulls.item_key
)

select
    listed.user_key,
    listed.item_key,
    own.item_key as because_key,
    own.amount * sum(
{% for place in range(width) %}
        {{ '' if loop.first else '+ ' }}own.weight_{{ place }} * listed.weight_{{ place }}
{% endfor %}
    ) as term
from own
join listed on listed.user_key = own.user_key and listed.block = own.block
group by listed.user_key, listed.item_key, own.item_key, own.amount
