{% set delimited = format in ['csv', 'tsv'] %}
-- Write a table to a file. For DuckDB. Text that a spreadsheet would run gets an apostrophe in front.
copy (
    select
{% for name, type in columns | items %}
{% set column %}exported.{{ name | identifier }}{% endset %}
{% if delimited and type == 'VARCHAR' %}
        case
            when regexp_matches({{ column }}, '^' || {{ formula }}) and not regexp_full_match({{ column }}, {{ number }})
                then '''' || {{ column }}
            else {{ column }}
        end
{% elif delimited and type is list_type %}
        to_json({{ column }})
{% else %}
        {{ column }}
{% endif %}
            as {{ (headers[name] if delimited else name) | identifier }}{{ '' if loop.last else ',' }}
{% endfor %}
    from {{ relation }} as exported
{% if order %}
    order by {% for name in order %}exported.{{ name | identifier }}{{ '' if loop.last else ', ' }}{% endfor %}

{% endif %}
) to {{ path }} (
{% if delimited %}
    format csv, header, delimiter {{ "'\t'" if format == 'tsv' else "','" }},
{% elif format == 'parquet' %}
    format parquet,
{% else %}
    format json, array {{ format == 'json' }},
{% endif %}
{% if gzip %}
    compression gzip,
{% endif %}
    use_tmp_file false
)
