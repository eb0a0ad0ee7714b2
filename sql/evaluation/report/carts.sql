-- A few carts to show: items from one held-out basket, or else from one user. One row per cart and item.
with lines as (
    select distinct
        coalesce(cast(events.user_id as {{ text }}), '') || ':' || coalesce(cast(events.basket_id as {{ text }}), '') as user_id,
        items.item_key,
        cast(items.item_id as {{ text }}) as item_id
    from {{ events }} as events
    join {{ items }} as items on cast(items.item_id as {{ text }}) = cast(events.item_id as {{ text }})
    where coalesce(events.quantity, 1) > 0 and (events.user_id is not null or events.basket_id is not null)
),

shuffled as (
    select
        lines.*,
        row_number() over (partition by user_id order by {{ text_hash("user_id || ':' || item_id") }}, item_key) as place,
        count(*) over (partition by user_id) as items
    from lines
),

numbered as (
    select
        shuffled.*,
        dense_rank() over (order by {{ text_hash('user_id') }}, {{ by_bytes('user_id') }}) as cart
    from shuffled
    where place <= {{ cart_size }} and items >= {{ cart_size }}
),

known as (
    select coalesce(max(user_key), 0) as last_key from {{ users }} as users
)

select
    cast(known.last_key + numbered.cart as integer) as user_key,
    numbered.user_id,
    numbered.item_key
from numbered
cross join known
where numbered.cart <= {{ carts }}
