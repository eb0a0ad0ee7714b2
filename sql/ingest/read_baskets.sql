{% import "ingest/cells.sql" as read %}
-- One row per item on a line: the item, an id for the line, and the line's other fields.
with lines as (
    select
        row_number() over () as number,
        {{ "replace(line, chr(9), ' ')" if separator == ' ' else 'line' }} as line
    from read_csv(
        {{ path }},
        columns = {line: 'varchar'},
        delim = e'\x1f',
        quote = '',
        escape = '',
        max_line_size = {{ max_line_bytes }},
        header = false,
        auto_detect = false,
        hive_partitioning = false
    )
),

split as (
    select
        {{ read.line_id(stretches) }} as basket,
        case
            when not contains(line, '"') then string_split(trim(line, ' '), {{ separator }})
            else list_transform(
                regexp_extract_all(
                    trim(line, ' ') || {{ separator }}, '( *"(?:[^"]|"")*" *|.*?)' || {{ separator_pattern }}, 1
                ),
                lambda field: case
                    when trim(field) like '"%"' then replace(trim(field)[2:-2], '""', '"')
                    else field
                end
            )
        end as fields
    from lines
    where number > {{ skip }}
        {% if left_out %}
        and number not in ({{ commas(left_out) }})
        {% endif %}
),

listed as (
    select
        {% set items %}
            {% if others %}
            list_filter(fields, lambda field, position: position - 1 not in ({{ commas(others) }}))
            {% else %}
            fields
            {% endif %}
        {% endset %}
        {% if within %}
        unnest(string_split(array_to_string({{ items }}, {{ within }}), {{ within }})) as c0,
        {% else %}
        unnest({{ items }}) as c0,
        {% endif %}
        basket as c1,
        {% for position in kept %}
        fields[{{ position + 1 }}] as c{{ loop.index + 1 }},
        {% endfor %}
    from split
)

select *
from listed
-- Padding is no item.
where case when c0 >= '!' then true else trim(c0, ' ' || chr(9)) <> '' end
