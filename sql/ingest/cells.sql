{# How the text of one cell becomes an id, a number or a flag. sqlrec/storage/ids.py does the same to typed ids. #}

{# A role's columns as one text. #}
{% macro raw(cell) -%}
    {% if cell.columns | length == 1 -%}
        cast({{ cell.columns[0] }} as varchar)
    {%- elif cell.holds != 'time' -%}
        coalesce({% for column in cell.columns %}
            {% set value %}nullif(trim(cast({{ column }} as varchar)), ''){% endset %}
            {{ unless_null(value, cell) }},
        {% endfor %}null)
    {%- else -%}
        {# A spreadsheet gives the date a midnight, and the time a day in 1899. #}
        regexp_replace(concat_ws(' ', {{ commas(cell.columns) }}), '( 00:00:00)? +(1899-12-3[01] )?(\d+:)', ' \3')
    {%- endif %}
{%- endmacro %}

{% macro no_value(cell) -%}
    cast(null as {{ {'number': 'double', 'time': 'timestamp', 'flag': 'boolean'}.get(cell.holds, 'varchar') }})
{%- endmacro %}

{# Trimmed, without the apostrophe that guards a formula, and null if nothing is left. #}
{% macro tidy(text, rules) -%}
    nullif(trim(
        {% if rules.guarded %}
        case
            when starts_with({{ text }}, '''') and regexp_matches({{ text }}, {{ rules.guard }})
                and not regexp_full_match({{ text }}, {{ rules.needs_no_guard }})
            then {{ text }}[2:]
            else {{ text }}
        end,
        {% else %}
        {{ text }},
        {% endif %}
        {{ rules.blanks }}
    ), '')
{%- endmacro %}

{# The id of the basket on the line `number`. See `stretches` in sqlrec/ingest/baskets.py. #}
{% macro line_id(stretches) -%}
    case {% for last, name in stretches %}when {{ 'true' if loop.last else 'number <=' }} {{ '' if loop.last else last }} then {{ name }} {% endfor %}end
        || '-' || number
{%- endmacro %}

{# Whether an id is too plain to need tidying or a closer look. Most are, which saves most of the cost.
   One with no digit that starts as a word for a total, a footer or no value does is not. #}
{% macro is_plain(text) -%}
    regexp_full_match({{ text }}, '([^\WtTsSgGoOeEnNu]|#\d|-\w|[tT][^\WoO]|[sS][^\WuU]|[gGoO][^\WrReE]|[eE][^\WxX]|[nN][^\WaAoUu]|u[^\Wn]|\w[\w ./-]*[\d@])([\w#.@:/ -]*\w)?')
{%- endmacro %}

{% macro id_text(cell, rules) -%}
    {% set column = cell.columns[0] %}
    {% if cell.stored == 'integer' -%}
        {{ raw(cell) }}
    {%- elif cell.stored in ('float', 'single') -%}
        case
            when {{ column }} = trunc({{ column }}) then cast(try_cast({{ column }} as hugeint) as varchar)
            when isfinite({{ column }}) then {{ raw(cell) }}
        end
    {%- else -%}
        {{ tidy(raw(cell), rules) }}
    {%- endif %}
{%- endmacro %}

{% macro unless_null(text, cell) -%}
    {% if cell.nulls -%}
        case when not list_contains([{{ commas(cell.nulls) }}], {{ text }}) then {{ text }} end
    {%- else -%}
        {{ text }}
    {%- endif %}
{%- endmacro %}

{# The text of a number, time or flag, in plain digits: null for the ways in which tools write "no value". #}
{% macro value_text(text, rules) -%}
    nullif(regexp_replace(
        translate({{ tidy(text, rules) }}, '０１２３４５６７８９．，－：／', '0123456789.,-:/'),
        '^(na|n/a|#n/a|<na>|null|\\n|nan|nat|none|\(not set\)|-|0000-00-00( 00:00:00)?)$', '', 'i'
    ), '')
{%- endmacro %}

{# Without a currency sign or spaces, and with a plain minus for the other ways to write one. #}
{% macro bare_number(text) -%}
    regexp_replace(
        regexp_replace({{ text }}, '[\p{Sc}\p{Zs}''’]', '', 'g'), '^(?:−(.*)|\((.*)\)|(.*)-)$', '-\1\2\3'
    )
{%- endmacro %}

{% macro number(text, decimal_mark) -%}
    {% set mark, thousands = (',', '.') if decimal_mark == 'comma' else ('.', ',') %}
    case
        when regexp_full_match(
                {{ bare_number(text) }},
                '[+-]?(\d*|\d{1,3}([{{ thousands }}]\d{2,3})*[{{ thousands }}]\d{3})([{{ mark }}]\d*)?([eE][+-]?\d\d?)?'
            )
            {% if not decimal_mark %} and not regexp_matches({{ text }}, '[.,]') {% endif %}
        then try_cast(replace(replace({{ bare_number(text) }}, '{{ thousands }}', ''), ',', '.') as double)
    end
{%- endmacro %}

{% macro flag(text) -%}
    {% set word %}replace(lower({{ text }}), '_', ' '){% endset %}
    case
        when {{ word }} in ('true', 't', 'yes', 'y', 'in stock', 'instock', 'available', 'backorder', 'onbackorder') then true
        when {{ word }} in ('false', 'f', 'no', 'n', 'out of stock', 'outofstock', 'sold out', 'unavailable') then false
        else try_cast({{ text }} as double) > 0
    end
{%- endmacro %}
