{# How the text of one cell becomes a time in UTC. A time with no zone is taken to be in UTC. #}
{% from 'macros/epoch.sql' import epoch_microseconds %}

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

{% macro counted_time(number, unit, rules) -%}
    {% if unit == 'excel' -%}
        {# Days since 1899, which are not exact below a second. #}
        try(make_timestamp(cast(round(({{ number }} - 25569) * 86400) as bigint) * 1000000))
    {%- else -%}
        case when abs({{ number }}) * {{ rules.time_units.get(unit, 0.001) }} < 2.5e17 then try(make_timestamp(cast(
            {% if unit == 'counted' %}{{ epoch_microseconds(number) }}{% else %}{{ number }} * {{ rules.time_units[unit] }}{% endif %} as bigint
        ))) end
    {%- endif %}
{%- endmacro %}

{% macro formatted_time(text, format) -%}
    {% if '%z' in format or '%Z' in format -%}
        timezone('UTC', try_strptime({{ text }}, {{ format }}))
    {%- else -%}
        try_strptime({{ text }}, {{ format }})
    {%- endif %}
{%- endmacro %}

{# Any other spelling is cut before and after its clock, and strptime reads each part. #}
{% macro time_parts(text) -%}
    regexp_extract(
        regexp_replace(lower({{ text }}), '\p{Zs}+', ' ', 'g'),
        '^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[., ]+)?(.*?)(?:(?: at | |t)(\d\d?:[\d:.,]+(?: ?[ap]\.?m\b\.?)?) ?([^(]*).*)?$',
        ['day', 'clock', 'zone']
    )
{%- endmacro %}

{% macro assembled_time(parts, order, rules) -%}
    {% set day %}trim(regexp_replace({{ parts }}['day'], '(\d)(?:st|nd|rd|th)\b[ ,]*|(sep)t\b[ ,.-]*|[ ,./年月日-]+', '\1\2 ', 'g')){% endset %}
    {% set clock %}regexp_replace({{ parts }}['clock'], ' ?([ap])\.?m\.?', ' \1m'){% endset %}
    {% set zone %}regexp_replace(trim({{ parts }}['zone']), '^(?:utc|gmt)([+-])|([+-][\d:]+) utc$', '\1\2'){% endset %}
    {% set local %}
        case
            when regexp_matches({{ parts }}['day'], '^\d{4}')
            then try_strptime({{ day }}, ['%Y %m %d', '%Y %b %d', '%Y%m%d', '%Y %m %d %H', '%Y %m %dt%H', '%Y%m%dt%H%M%Sz'])
            else try_strptime({{ day }}, [
                {{ {'dmy': "'%d %m %y', '%d %m %Y',", 'mdy': "'%m %d %y', '%m %d %Y',", 'ymd': "'%y %m %d',"}.get(order, '') }}
                '%d %b %y', '%d %b %Y', '%d %B %y', '%d %B %Y', '%b %d %y', '%b %d %Y', '%B %d %Y'
            ])
        end + to_microseconds(epoch_us(case
            when {{ parts }}['clock'] = '' then time '00:00'
            when contains({{ parts }}['clock'], 'm')
            then cast(try_strptime({{ clock }}, ['%I:%M %p', '%I:%M:%S %p', '%I:%M:%S.%f %p']) as time)
            else try_cast(replace({{ parts }}['clock'], ',', '.') as time)
        end))
    {% endset %}
    case
        when contains({{ parts }}['zone'], '/')
        then timezone('UTC', try_cast(cast({{ local }} as varchar) || ' ' || {{ zone }} as timestamptz))
        else {{ local }} + to_microseconds(case
            when {{ parts }}['zone'] = '' then 0
            else coalesce(
                map([{{ commas(rules.zones) }}], [{{ commas(rules.zones.values()) }}])[{{ zone }}] * -3600000000,
                epoch_us(try_strptime('1970 ' || regexp_replace({{ zone }}, '^([+-])(\d)\b', '\10\2'), '%Y %z'))
            )
        end)
    end
{%- endmacro %}
