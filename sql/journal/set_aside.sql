{% from 'macros/posted.sql' import is_same_event, is_same_untimed_event %}
{% set action = "user_id, item_id, coalesce(event, '') as event, coalesce(quantity, 1) < 0 as is_return" %}
{% set is_pair %}stored.user_id is not distinct from posted.user_id
        and stored.load_id > posted.came_after
        and {{ is_same_untimed_event() }}{% endset %}
-- Move the posted events that another load stands for out of `events`.
create or replace temp table sqlrec_posted_twice as
{% if untimed_loads %}
with untimed_loads (load_id, came_after) as (
    values {% for load_id, came_after in untimed_loads %}({{ load_id }}, {{ came_after }}){{ '' if loop.last else ', ' }}{% endfor %}

),

untimed as (
    select *
    from (
        select rowid as position, * from {{ events }}
        -- A row that already stands for one of these cannot stand for another.
        union all by name
        select * from {{ aside }}
    )
    join untimed_loads using (load_id)
),

exported as (
    select * from {{ events }} where load_id not in ({{ commas(posted_loads) }})
),

exported_counts as (
    select {{ action }}, count(*) as copies
    from exported as stored
    semi join untimed as posted on {{ is_pair }}
    group by all
),

numbered as (
    select
        position,
        user_id,
        item_id,
        event,
        is_return,
        row_number() over (partition by user_id, item_id, event, is_return order by position nulls first) as nth
    from (
        select position, {{ action }}
        from untimed as posted
        semi join exported as stored on {{ is_pair }}
    )
)

-- If three were posted with no time and two are exported, the third still counts.
select numbered.position
from numbered
join exported_counts
    on exported_counts.user_id is not distinct from numbered.user_id
    and exported_counts.item_id = numbered.item_id
    and exported_counts.event = numbered.event
    and exported_counts.is_return = numbered.is_return
where numbered.nth <= exported_counts.copies and numbered.position is not null
union
{% endif %}
select rowid as position
from {{ events }} as posted
where load_id in ({{ commas(posted_loads) }})
    and exists (
        select 1
        from {{ events }} as stored
        -- A file's row is the one to keep, since it may have more columns filled, such as the order's number.
        where (stored.load_id not in ({{ commas(posted_loads) }}) or stored.load_id < posted.load_id)
            and stored.user_id is not distinct from posted.user_id
            and {{ is_same_event() }}
    );

insert into {{ aside }} by name
select user_id, item_id, timestamp, event, rating, quantity, basket_id, price, load_id
from {{ events }}
where rowid in (select position from sqlrec_posted_twice);

delete from {{ events }} where rowid in (select position from sqlrec_posted_twice);

drop table sqlrec_posted_twice
