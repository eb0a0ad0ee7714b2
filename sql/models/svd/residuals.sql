-- How far each rating is from what would have filled its place. One row per user and rated item.
select
    expected.user_key,
    expected.item_key,
    expected.rating - expected.expected as amount,
    expected.expected - parts.part as user_part
from {{ expected }} as expected
join {{ parts }} as parts on parts.item_key = expected.item_key
