{# For parsed.sql: the first problem that a row has. One that starts with "bad" stops a load; the rest skip a row. #}
{% from 'macros/forgotten.sql' import is_forgotten %}
{% set ids = present | selectattr('holds', 'eq', 'id') | list %}
{% macro joined(positions) -%}
    concat({% for position in positions %}cast(c{{ position }} as varchar), {% endfor %}'')
{%- endmacro %}
case
    {% for cell in ids if watch_quotes %}
    when contains({{ cell.columns[0] }}, chr(10)) and contains({{ cell.columns[0] }}, {{ rules.separator }})
        then error('A stray quote has swallowed lines.')
    {% endfor %}
    {% if width and not strict %}
    when {{ ids[0].name }}_value is null and trim({{ joined(range(width)) }}, {{ rules.blanks }}) = ''
        then 'empty'
    {% endif %}
    {% if has_header %}
    when true
        {% for cell in present if cell.columns | length == 1 %}
        and {{ cell.name }}_text = {{ cell.header }}
        {% endfor %}
        then 'repeated header'
    {% endif %}

    {% for cell in ids %}
    {% if cell.stored == 'text' %}
    -- A spreadsheet writes 1234567890123456 as 1.23457E+15, and many other ids too. The cheap tests come first.
    when {{ cell.name }}_text < ':' and contains({{ cell.name }}_text, '+')
        and regexp_full_match({{ cell.name }}_text, '\d[.,]\d+(E\+\d|e\+[1-9])\d|\dE\+1[1-9]')
        then 'bad ' || {{ cell.role }}
    {% endif %}
    {% if cell.zero == 'expect' %}
    when {{ cell.name }}_value = {{ cell.name }}_text then 'bad ' || {{ cell.role }}
    {% elif cell.zero == 'expect none' %}
    when ends_with({{ cell.name }}_text, '.0') then 'bad ' || {{ cell.role }}
    {% elif cell.stored in ('float', 'single') %}
    -- From here on, a float has lost the last digits of an id.
    when abs({{ cell.columns[0] }}) >= {{ 2 ** (53 if cell.stored == 'float' else 24) }}
        and not isnan({{ cell.columns[0] }})
        then 'bad ' || {{ cell.role }}
    {% endif %}
    {% endfor %}

    {% for cell in ids if forgotten and cell.role in ('user', 'followed') %}
    when {{ is_forgotten(forgotten, cell.name ~ '_value') }} then 'forgotten user'
    {% endfor %}

    {% if kind == 'follows' %}
    when user_id_value is null or followed_id_value is null then 'no user'
    when user_id_value = followed_id_value then 'follows themselves'
    when lower(event_value) not in ({{ link_events | join(', ') }}) then 'bad event'
    {% elif kind == 'users' %}
    when user_id_value is null then 'no user'
    {% else %}
    when item_id_value is null then 'no item'
    {% endif %}
    {% if kind == 'events' %}
    when user_id_value is null and basket_id_value is null then 'no user or basket'
    {% elif kind == 'tags' %}
    when tag_value is null then 'no tag'
    {% elif kind == 'items' and width > 1 %}
    when lower(item_id_value) in ('total', 'totals', 'grand total')
        and not regexp_matches({{ joined(others) }}, '\pL')
        then 'row of totals'
    {% endif %}

    {% for cell in present if cell.holds in ('number', 'time', 'flag') and cell.role != 'price' %}
    when {{ cell.name }}_text is not null and {{ cell.name }}_value is null then 'bad ' || {{ cell.role }}
    {% if cell.holds == 'time' %}
    when timestamp_value not between timestamp '1000-01-01' and timestamp '9999-12-31 23:59:59' then 'bad time'
    {% endif %}
    {% endfor %}
end
