-- One row per item or user in a source, with the user's columns named and typed.
-- Of several rows the last stands. A row that only adds a variant or an image empties nothing, and the commonest title wins.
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
        {# PostgreSQL takes no NUL, which fixed-width exports pad with. #}
        {% set as_text %}replace(cast({{ column.source }} as varchar), chr(0), ''){% endset %}
        {{ '' if column.is_title else 'nfc_normalize' }}({{ read.tidy(as_text, rules) }})
        {% else %}
        {% set as_text %}cast({{ column.source }} as varchar){% endset %}
        {{ read.value_text(as_text, rules) }}
        {% endif %}
            as v{{ loop.index }},
        {% endfor %}
    from {{ rows }}
),

judged as (
    select
        *,
        count(*) over (partition by {{ key }}{% for column in columns if column.is_title %}, title{% endfor %}) as votes,
        (
            {% for column in columns %}cast(v{{ loop.index }} is null as integer) * {{ columns | length if column.is_title else 1 }} + {% endfor %}0
        ) * 2 >= greatest({{ columns | length }}, 3) as only_adds
    from (select *{% for column in columns %}{% if column.is_title %}, v{{ loop.index }} as title{% endif %}{% endfor %} from texts)
),

chosen as (
    select
        {{ key }},
        max(position) as position,
        {% for column in columns %}
        {% if column.is_title %}
        arg_max(v{{ loop.index }}, votes * 1e11 + if(only_adds, 0, 1e10) + position) as v{{ loop.index }},
        {% else %}
        arg_max_null(v{{ loop.index }}, if(not only_adds, 1e10 + position, if(v{{ loop.index }} is null, 0, 2e10 + position)))
            as v{{ loop.index }},
        {% endif %}
        {% endfor %}
    from judged
    group by {{ key }}
)

select
    {{ key }},
    {% for column in columns %}
    {% set value %}v{{ loop.index }}{% endset %}
    {% if column.reading == 'number' %}
    {{ read.number(value, column.decimal_mark) }}
    {% elif column.reading == 'flag' %}
    {{ read.flag(value) }}
    {% elif column.reading in ('integer', 'vector') %}
    try_cast({{ value }} as {{ 'bigint' if column.reading == 'integer' else 'double[]' }})
    {% elif column.reading in ('date', 'timestamp') %}
    cast(
        list_transform([{{ times.time_parts(value) }}], lambda parts: {{ times.assembled_time('parts', column.date_order, rules) }})[1]
        as {{ 'date' if column.reading == 'date' else 'timestamp' }}
    )
    {% else %}
    {{ value }}
    {% endif %}
        as {{ column.name | identifier }},
    {% endfor %}
from chosen
order by chosen.position
