-- How well known each item was in training. One row per item.
with used as (
    select count(*) as items from {{ items }} as items where users > 0
)

select
    item_key,
    -- Keys are numbered from the most used item.
    item_key <= ceil(used.items * {{ head_share }} - 1e-9) as in_head,
    -ln(greatest(users, 1) / cast(greatest(population.total, 1) as {{ double }})) / ln({{ 2.0 }}) as novelty
from {{ items }} as items
cross join used
cross join {{ population }} as population
