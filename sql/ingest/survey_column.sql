-- One row: how many values a catalogue's column has, and how many of them look like each type.
-- A leading zero, or more digits than a number holds, marks a code. Codes stay text.
{% import "ingest/cells.sql" as read %}
with texts as (
    select {{ read.value_text(read.raw(cell), rules) }} as text
    from {{ source }}
)

select
    count(text) as filled,
    count(*) filter (where lower(text) in ('true', 'false', 'yes', 'no')) as flag,
    count(*) filter (where regexp_full_match(text, '-?(0|[1-9]\d{0,17})')) as integer,
    count(*) filter (
        where regexp_full_match(text, '[\p{Sc}\p{Zs}(+−-]*[\d.,][\d.,''’\p{Zs}]*([eE][+-]\d+)?[\p{Sc}\p{Zs})-]*')
            and not regexp_matches(text, '^\D?0\d|^\d{16}|^\+\d{7}|[.,] | \d\d?( |$)| \d{4}')
    ) as number,
    -- A list of whole numbers may be one of ids.
    if(bool_or(contains(text, '.')), count_if(starts_with(text, '[') and try_cast(text as double[]) is not null), 0) as vector,
    count(distinct nullif(regexp_extract(text, '\p{Sc}'), '')) as currencies,
    count(*) filter (
        where regexp_matches(text, '^(\d{4}[./-]\d\d?[./-]\d|\d\d?[./-]\d\d?[./-]\d{4})')
            or regexp_matches(text, '^(\d\d?[ -][A-Za-z]{3,9}[ -]\d\d|[A-Za-z]{3,9} \d\d?,? \d{4})')
    ) as time,
    bool_or(contains(text, ':')) as has_clock,
    min(text) filter (where try_cast(replace(text, ',', '.') as double) is null or text = 'inf') as not_a_number
from texts
