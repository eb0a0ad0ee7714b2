-- One row per row of a source, in sqlrec's columns, with the problem that keeps it out, if it has one.
{% import "ingest/cells.sql" as read %}
{% import "ingest/values.sql" as value with context %}
{% set present = cells | selectattr('columns') | list %}

-- Each value is first read the quick way.
with quick as (
    select
        *,
        {% for cell in present %}
        {{ value.quick(cell) }} as {{ cell.name }}_quick,
        {% endfor %}
    from (
        select
            *,
            {% for cell in present if cell.holds in ('id', 'text') and cell.stored == 'text' %}
            {{ read.is_plain(read.raw(cell)) }} as {{ cell.name }}_is_plain,
            {% endfor %}
        from {{ source }}
    )
),

-- Only where that fails is its text looked into.
texts as (
    select
        *,
        {% for cell in present %}
        {{ value.text(cell) }} as {{ cell.name }}_text,
        {{ value.helpers(cell) }}
        {% endfor %}
    from quick
),

parsed as (
    select
        *,
        {% for cell in cells %}
        {{ value.final(cell) if cell.columns else read.no_value(cell) }} as {{ cell.name }}_value,
        {% endfor %}
    from texts
),

judged as (
    select
        *,
        {% include "ingest/checks.sql" %} as problem
    from parsed
)

select
    {% for cell in cells %}
    {% if strict and cell.role == 'item' %}
    case when problem is null then item_id_value else error(problem) end as item_id,
    {% elif cell.holds == 'number' %}
    -- "NaN" passes a cast, and means no value.
    case when isfinite({{ cell.name }}_value) then {{ cell.name }}_value end as {{ cell.name }},
    {% else %}
    {{ cell.name }}_value as {{ cell.name }},
    {% endif %}
    {% endfor %}
    {% for position in others %}
    c{{ position }},
    {% endfor %}
    {% if not strict %}
    problem,
    {% if kind == 'events' %}
    {{ 'user_id_quick is null' if cells[0].columns else 'true' }} as user_is_blank,
    {% endif %}
    case
        when problem is null then null
        {% for cell in present %}
        when ends_with(problem, ' ' || {{ cell.role }}) then left({{ read.raw(cell) }}, 80)
        {% endfor %}
    end as bad_value,
    {% endif %}
from judged
