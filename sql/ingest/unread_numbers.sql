-- One row: how many values of a catalogue's column would be lost if it were read as numbers.
{% import "ingest/cells.sql" as read %}
with texts as (
    select {{ read.value_text(column.source, rules) }} as text
    from {{ rows }}
)

select count(text) - count({{ read.number('text', column.decimal_mark) }}) as total
from texts
