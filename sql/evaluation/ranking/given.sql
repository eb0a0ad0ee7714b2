-- Another tool's lists as they are, under the test's keys. One row per judged user and listed item.
with placed as (
    select
        user_id,
        item_id,
        row_number() over (partition by user_id order by place, {{ by_bytes('item_id') }}) as rank
    from {{ lists }} as given
),

-- An item that is listed twice takes two places, and can be a hit only in the first.
first_places as (
    select user_id, item_id, cast(min(rank) as integer) as rank
    from placed
    where rank <= {{ n }}
    group by user_id, item_id
)

select
    judged.user_key,
    coalesce(items.item_key, test_items.item_key, 0) as item_key,
    first_places.rank,
    false as is_fill
from first_places
join {{ judged }} as judged on judged.user_id = first_places.user_id
left join {{ items }} as items on cast(items.item_id as {{ text }}) = first_places.item_id
left join {{ test_items }} as test_items on test_items.item_id = first_places.item_id
