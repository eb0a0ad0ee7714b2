-- One row: how many numbers can only have a decimal point, how many only a decimal comma, and one such as 1,234.
{% import "ingest/cells.sql" as read %}
with numbers as (
    select {{ read.bare_number(read.value_text(read.raw(cell), rules)) }} as text
    from {{ source }}
    where regexp_matches({{ read.raw(cell) }}, '[.,．，]')
),

judged as (
    select
        text,
        case
            when regexp_full_match(text, '[+-]?[1-9]\d{0,2}[.,]\d{3}') then 'unclear'
            when regexp_full_match(text, '[+-]?([\d,]*\.\d*([eE].*)?|\d+(,\d{2,3})+,\d{3})') then 'point'
            when regexp_full_match(text, '[+-]?([\d.]*,\d*([eE].*)?|\d+(\.\d{3}){2,})') then 'comma'
        end as mark
    from numbers
)

select
    count(*) filter (where mark = 'point') as points,
    count(*) filter (where mark = 'comma') as commas,
    min(text) filter (where mark = 'unclear') as unclear
from judged
