-- One row: how many ids a column has, how many are written like 17850.0, and their mean length.
{% import "ingest/cells.sql" as read %}
with texts as (
    select {{ read.id_text(cell, rules) }} as text
    from {{ source }}
)

select
    count({{ read.unless_null('text', cell) }}) as filled,
    count(*) filter (where regexp_full_match(text, {{ rules.whole_number }})) as whole,
    avg(strlen(text)) as length
from texts
where text <> {{ cell.header }}
