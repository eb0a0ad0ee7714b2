{% from 'macros/exact.sql' import on_grid %}
-- Fold users in: their row of the filled matrix, times the item factors. One row per user and factor.
select
    entries.user_key,
    items.factor,
{% if sums %}
    -- The fill's share was summed over all items when fitting.
    sums.of_parts + entries.user_part * sums.of_ones +
{% endif %}
    -- The grid follows the user's largest entry, which may be a play count or a long-decayed weight.
    sum({{ on_grid('entries.amount * items.weight', 'entries.largest') }}) as weight
from (
    select entries.*, pow(2, ceil(log2(max(abs(amount)) over (partition by user_key) + 1e-300))) as largest
    from {{ entries }} as entries
) as entries
join {{ items }} as items on items.item_key = entries.item_key
{% if sums %}
join {{ sums }} as sums on sums.factor = items.factor
{% endif %}
group by entries.user_key, items.factor{{ ', entries.user_part, sums.of_parts, sums.of_ones' if sums else '' }}
