{% set whole = [
    'postage', 'post', 'shipping', 'delivery', 'carriage', 'freight', 'handling', 'discount', 'manual', 'adjustment',
    'samples', 'gift wrap', 'gift wrapping', 'tip', 'tax', 'vat', 'next day carriage', 'next day delivery',
    'standard delivery', 'express delivery', 'shipping and handling', 'shipping protection'
] %}
{% set endings = ['% postage', '% shipping', '% fee', '% fees', '% charges', '% surcharge', '% commission'] %}
-- Items that are named like a charge or a service, and not like a product. One row per item, the commonest first.
-- Each name is worked out once, and not again for each test below.
with named as {{ worked_out_first() }}(
    select
        items.item_id,
        items.item_key,
        lower(trim(coalesce({{ 'titles.title, ' if titles else '' }}cast(items.item_id as {{ text }})))) as name
    from {{ items }} as items
{% if titles %}
    left join {{ titles }} as titles on titles.item_id = items.item_id
{% endif %}
    where items.users > 0
)

select cast(item_id as {{ text }}) as item_id, name
from named
where name in ({{ commas(whole | map('literal')) }})
    -- A product's title can end in "free shipping", but it is longer than a charge's.
    or (length(name) <= 30 and (
{% for ending in endings %}
        {{ '' if loop.first else 'or ' }}name like {{ ending | literal }}
{% endfor %}
    ))
order by item_key
limit {{ limit }}
