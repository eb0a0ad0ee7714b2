-- One row per row of a source, in sqlrec's columns, with the problem that keeps it out, if it has one.
-- Each value is first read the quick way (`_quick`). Only where that fails is its text (`_text`) looked into.
{% import "ingest/cells.sql" as read %}
{% set present = cells | selectattr('columns') | list %}
{% set ids = present | selectattr('holds', 'eq', 'id') | list %}
{% set values = present | selectattr('holds', 'in', ['number', 'time', 'flag']) | list %}
{% set time = present | selectattr('holds', 'eq', 'time') | first | default(none) %}
{% if time %}{% import "ingest/times.sql" as times %}{% endif %}
{% set spelled_time = time and not (time.time_unit or time.time_format or time.stored in ('time', 'zoned')) %}
with quick as (
    select
        *,
        {% for cell in present %}
        {% set raw = read.raw(cell) %}
        {% if cell.holds in ('id', 'text') %}
        {{ read.id_text(cell, rules) }}
        {% elif cell.holds == 'flag' %}
        {{ read.no_value(cell) }}
        {% elif cell.holds == 'number' and cell.stored in ('integer', 'float') %}
        cast({{ cell.columns[0] }} as double)
        {% elif cell.holds == 'number' %}
        {{ 'try_cast(' ~ raw ~ ' as double)' if cell.decimal_mark == 'point' or cell.stored == 'single'
            else "case when not contains(" ~ raw ~ ", '.') then try_cast(" ~ raw ~ ' as double) end' }}
        {% elif cell.stored == 'zoned' %}
        timezone('UTC', {{ cell.columns[0] }})
        {% elif cell.stored == 'time' %}
        cast({{ cell.columns[0] }} as timestamp)
        {% elif cell.time_unit %}
        {{ times.counted_time('try_cast(' ~ (raw if cell.stored == 'text' else cell.columns[0]) ~ ' as double)', cell.time_unit, time_units[cell.time_unit]) }}
        {% elif cell.time_format %}
        {{ times.formatted_time(raw, cell.time_format) }}
        {% elif cell.usual_format %}
        -- %Y would take 26 for the year 26.
        case when year(try_strptime({{ raw }}, {{ cell.usual_format }})) > 999 then try_strptime({{ raw }}, {{ cell.usual_format }}) end
        {% else %}
        {{ times.plain_time(raw) }}
        {% endif %}
            as {{ cell.name }}_quick,
        {% endfor %}
    from {{ source }}
),

texts as (
    select
        *,
        {% for cell in present %}
        {% if cell in values %}
        case
            when {{ cell.name }}_quick is null{{ ' or not isfinite(' ~ cell.name ~ '_quick)' if cell.holds != 'flag' else '' }}
            then {{ read.value_text(read.raw(cell), rules) }}
        end
        {% else %}
        {{ read.unless_null(cell.name ~ '_quick', cell) }}
        {% endif %}
            as {{ cell.name }}_text,
        {% endfor %}
        {% if spelled_time %}
        case when timestamp_text is not null then {{ times.time_parts('timestamp_text') }} end as parts,
        case when timestamp_text is not null then {{ times.day_words('parts') }} end as day_words,
        {% endif %}
    from quick
),

parsed as (
    select
        *,
        {% for cell in cells %}
        {% set text = cell.name ~ '_text' %}
        {% if not cell.columns %}
        {{ read.no_value(cell) }}
        {% elif cell.holds in ('id', 'text') and cell.zero in ('keep', 'expect none') %}
        {{ text }}
        {% elif cell.holds == 'id' %}
        case
            when ends_with({{ text }}, '.0') and regexp_full_match({{ text }}, {{ rules.whole_number }}) then {{ text }}[:-3]
            else {{ text }}
        end
        {% else %}
        case
            when {{ text }} is null then {{ cell.name }}_quick
            {% if cell.holds == 'flag' %}
            else {{ read.flag(text) }}
            {% elif cell.holds == 'number' %}
            else {{ read.number(text, cell.decimal_mark) }}
            {% elif spelled_time %}
            else {{ times.assembled_time('parts', 'day_words', cell.date_order) }}
            {% elif cell.time_format %}
            else {{ times.formatted_time("regexp_replace(" ~ text ~ ", '^(\\d+)\\.0$', '\\1')", cell.time_format) }}
            {% else %}
            else {{ times.plain_time(text) }}
            {% endif %}
        end
        {% endif %}
            as {{ cell.name }}_value,
        {% endfor %}
    from texts
),

judged as (
    select
        *,
        case
            {% for cell in ids if watch_quotes %}
            when contains({{ cell.columns[0] }}, chr(10)) and contains({{ cell.columns[0] }}, {{ rules.separator }})
                then error('A stray quote has swallowed lines.')
            {% endfor %}
            {% if width and not strict %}
            when {{ ids[0].name }}_value is null
                and trim(concat({% for position in range(width) %}cast(c{{ position }} as varchar), {% endfor %}''), {{ rules.blanks }}) = ''
                then 'empty'
            {% endif %}
            {% if has_header %}
            when {% for cell in present if cell.columns | length == 1 %}{{ cell.name }}_text = {{ cell.header }}{{ '' if loop.last else ' and ' }}{% endfor %}
                then 'repeated header'
            {% endif %}
            {% for cell in ids %}
            {% if cell.zero == 'expect' %}
            when {{ cell.name }}_value = {{ cell.name }}_text then 'bad ' || {{ cell.role }}
            {% elif cell.zero == 'expect none' %}
            when ends_with({{ cell.name }}_text, '.0') then 'bad ' || {{ cell.role }}
            {% elif cell.stored in ('float', 'single') %}
            -- Above this, a float has lost the last digits of an id.
            when abs({{ cell.columns[0] }}) >= {{ 2 ** (53 if cell.stored == 'float' else 24) }} and not isnan({{ cell.columns[0] }})
                then 'bad ' || {{ cell.role }}
            {% endif %}
            {% endfor %}
            {% if kind == 'follows' %}
            when user_id_value is null or followed_id_value is null then 'no user'
            when user_id_value = followed_id_value then 'follows themselves'
            when lower(event_value) not in ({{ link_events | join(', ') }}) then 'bad event'
            {% else %}
            when item_id_value is null then 'no item'
            {% endif %}
            {% if kind == 'events' %}
            when user_id_value is null and basket_id_value is null then 'no user or basket'
            {% elif kind == 'items' and width > 1 %}
            when lower(item_id_value) in ('total', 'totals', 'grand total')
                and not regexp_matches(concat({% for position in others %}cast(c{{ position }} as varchar), {% endfor %}''), '\pL')
                then 'row of totals'
            {% elif kind == 'tags' %}
            when tag_value is null then 'no tag'
            {% endif %}
            {% for cell in values %}
            when {{ cell.name }}_text is not null and {{ cell.name }}_value is null then 'bad ' || {{ cell.role }}
            {% endfor %}
            {% if time %}
            when timestamp_value not between timestamp '1000-01-01' and timestamp '9999-12-31 23:59:59' then 'bad time'
            {% endif %}
        end as problem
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
    case
        when problem is null then null
        {% for cell in present %}
        when problem = 'bad ' || {{ cell.role }} then left({{ read.raw(cell) }}, 80)
        {% endfor %}
    end as bad_value,
    {% endif %}
from judged
