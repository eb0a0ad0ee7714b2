-- One row: how many values a catalogue's column has, and how many of them look like each type.
-- A leading zero, or more digits than a number holds, marks a code. Codes stay text.
{% import "ingest/cells.sql" as read %}
{% import "ingest/times.sql" as times %}
with texts as (
    select {{ read.value_text(column, rules) }} as text
    from {{ rows }}
)

select
    count(text) as filled,
    count(*) filter (where lower(text) in ('true', 'false', 'yes', 'no')) as flag,
    count(*) filter (where regexp_full_match(text, '-?(0|[1-9]\d{0,17})')) as integer,
    count(*) filter (
        where regexp_full_match(text, '[\p{Sc}\p{Zs}(+−-]*[\d.,][\d.,''’\p{Zs}]*([eE][+-]\d+)?[\p{Sc}\p{Zs})-]*')
            and not regexp_matches(text, '^\D?0\d|^\d{16}|^\+\d{7}|[.,] | \d\d?( |$)| \d{4}')
    ) as number,
    count(*) filter (where length(text) = 10 and {{ times.plain_time('text') }} is not null) as date,
    count({{ times.plain_time('text') }}) as time
from texts
