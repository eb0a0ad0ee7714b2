-- One row per item in a source, from its last row there, with the user's columns named and typed.
{% import "ingest/cells.sql" as read %}
{% import "ingest/times.sql" as times %}
with texts as (
    select
        {{ key }},
        position,
        {% for column in columns %}
        {% if column.reading == 'as_is' %}
        {{ column.source }}
        {% elif column.reading == 'text' %}
        {{ read.tidy('cast(' ~ column.source ~ ' as varchar)', rules) }}
        {% else %}
        {{ read.value_text(column.source, rules) }}
        {% endif %}
            as v{{ loop.index }},
        {% if column.reading in ('date', 'timestamp') %}
        {{ times.time_parts('v' ~ loop.index) }} as v{{ loop.index }}_parts,
        {{ times.day_words('v' ~ loop.index ~ '_parts') }} as v{{ loop.index }}_words,
        {% endif %}
        {% endfor %}
    from {{ rows }}
    where position in (select max(position) from {{ rows }} group by {{ key }})
)

select
    {{ key }},
    {% for column in columns %}
    {% set value = 'v' ~ loop.index %}
    {% if column.reading == 'number' %}
    {{ read.number(value, column.decimal_mark) }}
    {% elif column.reading == 'flag' %}
    {{ read.flag(value) }}
    {% elif column.reading == 'integer' %}
    cast({{ value }} as bigint)
    {% elif column.reading in ('date', 'timestamp') %}
    cast(
        {{ times.assembled_time(value ~ '_parts', value ~ '_words', column.date_order) }}
        as {{ 'date' if column.reading == 'date' else 'timestamp' }}
    )
    {% else %}
    {{ value }}
    {% endif %}
        as {{ column.name | identifier }},
    {% endfor %}
from texts
order by texts.position
