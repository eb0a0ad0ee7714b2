-- Some exports say who and when only on the first line of an order. Give that to the lines right below it.
with lines as (
    select
        rowid as position,
        basket_id,
        user_id,
        timestamp,
        is_bare,
        -- A till's numbers start again, so another day makes another order.
        not is_bare and (basket_id is distinct from lag(basket_id ignore nulls) over above
            or not user_is_blank
            or coalesce(cast(timestamp as date) <> cast(lag(timestamp ignore nulls) over above as date), false)) as is_first
    -- Merged cells, saved as text, leave the order's number empty too.
    from (select *, rowid, {{ has_times }} and problem is not distinct from 'no user or basket' and user_is_blank and timestamp is null as is_bare from {{ parsed }})
    window above as (order by rowid)
),

numbered as (
    select *, max(if(is_first, position, null)) over (order by position) as first_position
    from lines
)

update {{ parsed }} as parsed
set user_id = first.user_id,
    timestamp = coalesce(line.timestamp, first.timestamp),
    basket_id = first.basket_id,
    problem = if(line.is_bare, null, parsed.problem)
from numbered as line
join lines as first on first.position = line.first_position
where parsed.rowid = line.position and not line.is_first and first.basket_id is not null
    and (line.basket_id is not null or line.is_bare)
