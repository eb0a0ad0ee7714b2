-- How often the lines of one load call an item by each title. One row per item and title.
-- No rows if the column holds something else, such as reviews' headlines, or Mr and Mrs.
with counted as (
    select item_id, title, sum({{ lines }}) as lines
    from {{ rows }} as order_lines
    where item_id is not null and title is not null
    group by item_id, title
),

repeated as (
    select max(lines) as agreeing, sum(lines) as lines from counted group by item_id having sum(lines) > 1
)

select {{ load_id }} as load_id, item_id, title, cast(lines as bigint) as lines
from counted
where (select coalesce(sum(agreeing) > 0.5 * sum(lines), true) from repeated)
    and (select count(distinct title) * 10 >= count(distinct item_id) from counted)
