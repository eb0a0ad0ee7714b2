{# For parsed.sql: the first problem that a row has. One that starts with "bad" stops a load; most others skip a row. #}
{% from 'macros/forgotten.sql' import is_forgotten %}
{% set ids = present | selectattr('holds', 'eq', 'id') | list %}
case
    {% for cell in ids if watch_quotes %}
    when not {{ cell.name }}_is_plain and contains({{ cell.columns[0] }}, chr(10)) then error('A stray quote may have swallowed lines.')
    {% endfor %}
    {% if width and not strict %}
    when {{ ids[0].name }}_value is null
        and trim(concat({% for position in range(width) %}c{{ position }}, {% endfor %}''), {{ rules.blanks }}) = ''
        then 'empty'
    {% endif %}
    {% if has_header %}
    when {% for cell in present if cell.columns | length == 1 and cell.role != 'title' %}{{ '' if loop.first else ' and ' }}{{ cell.name }}_text = {{ cell.header }}{% else %}false{% endfor %}
        then 'repeated header'
    {% endif %}
    {% for position in labelled %}
    when case
        when {% for cell in ids if cell.columns[0] == 'c%d' % position %}not {{ cell.name }}_is_plain{% else %}c{{ position }} >= 'A'{% endfor %}

        then regexp_full_match(trim(c{{ position }}), {{ rules.totals }})
    end then 'row of totals'
    {% endfor %}

    {% for cell in present if cell.holds in ('id', 'text') and cell.stored == 'text' and cell.role != 'title' %}
    when not {{ cell.name }}_is_plain and contains({{ cell.name }}_text, chr(0)) then 'bad character in ' || {{ cell.role }}
    {% endfor %}
    {% for cell in ids %}
    {% if cell.stored == 'text' %}
    -- A spreadsheet writes 1234567890123456 as 1.23457E+15, and many other ids too.
    when not {{ cell.name }}_is_plain and regexp_full_match({{ cell.name }}_text, '\d[.,]\d+(E\+\d|e\+[1-9])\d|\dE\+1[1-9]')
        then 'bad ' || {{ cell.role }}
    when not {{ cell.name }}_is_plain and regexp_full_match({{ cell.name }}_text, '[1-9]\d{0,2}(,\d{3})+(\.00?)?')
        then 'bad thousands mark in ' || {{ cell.role }}
    when not {{ cell.name }}_is_plain and regexp_full_match(
        {{ cell.name }}_text, '\{\s*(["''].*)?\}|\[\s*[{"''].*\]|\[[\d., ]+,[\d., ]+\]'
    ) then 'bad object as ' || {{ cell.role }}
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
    {% set value %}{{ cell.name }}_value{% endset %}
    when {{ is_forgotten(forgotten, value) }} or {{ is_forgotten(forgotten, cell.columns[0]) }} then 'forgotten user'
    {% endfor %}

    {% for position in parts %}
    {% set part_of %}cast(c{{ position }} as varchar){% endset %}
    when {{ read.value_text(part_of, rules) }} <> '0' then 'part of another line'
    {% endfor %}
    {% if kind == 'follows' %}
    when user_id_value is null or followed_id_value is null then 'no user'
    when user_id_value = followed_id_value then 'follows themselves'
    when lower(event_value) not in ({{ commas(link_events) }}) then 'bad event'
    {% elif kind == 'users' %}
    when user_id_value is null then 'no user'
    {% else %}
    when item_id_value is null then 'no item'
    {% endif %}
    {% if kind == 'events' %}
    when user_id_value is null and basket_id_value is null then 'no user or basket'
    {% elif kind == 'tags' %}
    when tag_value is null then 'no tag'
    {% endif %}

    {% for cell in present if cell.holds in ('number', 'time', 'flag') %}
    when ({{ cell.name }}_text is not null and {{ cell.name }}_value is null)
        {% if cell.holds == 'time' %}
        or timestamp_value not between timestamp '1000-01-01' and timestamp '9999-12-31 23:59:59'
        {% elif cell.holds == 'number' %}
        or abs({{ cell.name }}_value) between 1e15 and 1e308
        {% endif %}
        then '{{ 'unread' if cell.role == 'price' else 'bad' }} ' || {{ cell.role }}
    {% endfor %}
end
