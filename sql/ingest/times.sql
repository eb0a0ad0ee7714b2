{# How the text of one cell becomes a time in UTC. A time with no zone is taken to be in UTC. #}

{# The common spellings. A cast to a plain timestamp would ignore a zone. #}
{% macro plain_time(text) -%}
    case
        when {{ text }} like '____-__-_____:__:__' or {{ text }} like '____-__-__'
            or regexp_full_match({{ text }}, '\d{4}-\d\d-\d\d[ T]\d\d:\d\d(:\d\d(\.\d+)?)?(Z| UTC|\+00(:?00)?)?')
            then try_cast({{ text }} as timestamp)
        when regexp_full_match({{ text }}, '\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(\.\d+)?[+-]\d\d(:?\d\d)?')
            then make_timestamp(epoch_us(try_cast({{ text }} as timestamptz)))
    end
{%- endmacro %}

{% macro counted_time(number, unit, microseconds) -%}
    {% if unit == 'excel' -%}
        {# Days since 1899, which are not exact below a second. #}
        try(make_timestamp(cast(round(({{ number }} - 25569) * 86400) as bigint) * 1000000))
    {%- else -%}
        case
            when abs({{ number }} * {{ microseconds }}) < 2.5e17
            then make_timestamp(cast({{ number }} * {{ microseconds }} as bigint))
        end
    {%- endif %}
{%- endmacro %}

{% macro formatted_time(text, format) -%}
    {% if '%z' in format.lower() -%}
        timezone('UTC', try_strptime({{ text }}, {{ format }}))
    {%- else -%}
        try_strptime({{ text }}, {{ format }})
    {%- endif %}
{%- endmacro %}

{# Any other spelling, in parts. #}
{% macro time_parts(text) -%}
    regexp_extract(
        regexp_replace({{ text }}, '\p{Zs}+', ' ', 'g'),
        '(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[., ]+)?(.*?)'
            || '(?:(?:,? at |, | |T)(\d{1,2}):(\d\d)(?::(\d\d(?:[.,]\d+)?))? ?(?:([ap])\.?m\.?)?'
            || ' ?(?:Z|UTC|GMT)?(?:([+-])(\d\d?):?(\d\d)?(?: UTC| \(.*\))?|([a-z]+/[a-z_/]+))?)?$',
        ['day', 'hour', 'minute', 'second', 'half', 'sign', 'zone_hours', 'zone_minutes', 'place']
    )
{%- endmacro %}

{# The day's three words or numbers, with one space between them. #}
{% macro day_words(parts) -%}
    trim(regexp_replace(
        lower({{ parts }}['day']), '(\d)(?:st|nd|rd|th)\b[ ,]*|(sep)t\b[ ,.-]*|[ ,./年月日-]+', '\1\2 ', 'g'
    ))
{%- endmacro %}

{% macro day_of(words, order) -%}
    case
        when regexp_matches({{ words }}, '^\d{4}') then try_strptime({{ words }}, ['%Y %m %d', '%Y %b %d', '%Y%m%d'])
        when regexp_matches({{ words }}, '[a-z]') then try_strptime(
            {{ words }}, ['%d %b %y', '%d %b %Y', '%d %B %y', '%d %B %Y', '%b %d %y', '%b %d %Y', '%B %d %Y']
        )
        {% if order %}
        else try_strptime({{ words }}, {{ {
            'dmy': "['%d %m %y', '%d %m %Y']", 'mdy': "['%m %d %y', '%m %d %Y']", 'ymd': "'%y %m %d'"
        }[order] }})
        {% endif %}
    end
{%- endmacro %}

{% macro assembled_time(parts, words, order) -%}
    {% macro number(part) -%}
        coalesce(try_cast(replace({{ parts }}['{{ part }}'], ',', '.') as double), 0)
    {%- endmacro %}
    {% set half %}lower({{ parts }}['half']){% endset %}
    {% set hour = number('hour') %}
    {% set local %}
        {{ day_of(words, order) }} + case
            when {{ hour }} <= if({{ half }} = '', 24, 12) and {{ number('minute') }} < 60 and {{ number('second') }} < 61
            then to_seconds(
                case {{ half }} when 'a' then {{ hour }} % 12 when 'p' then {{ hour }} % 12 + 12 else {{ hour }} end * 3600
                + {{ number('minute') }} * 60
                + {{ number('second') }}
            )
        end
    {% endset %}
    case
        when {{ parts }}['place'] <> ''
        then timezone('UTC', try_cast(cast({{ local }} as varchar) || ' ' || {{ parts }}['place'] as timestamptz))
        else {{ local }} - to_seconds(
            if({{ parts }}['sign'] = '-', -60, 60) * ({{ number('zone_hours') }} * 60 + {{ number('zone_minutes') }})
        )
    end
{%- endmacro %}
