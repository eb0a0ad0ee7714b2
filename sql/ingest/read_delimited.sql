{# A delimited file, as text columns. Nothing is left to detection, and an irregular line is an error. #}
read_csv(
    {{ path }},
    columns = {
        {% for position in range(width) %}
        c{{ position }}: 'varchar',
        {% endfor %}
    },
    delim = {{ separator }},
    quote = '{{ '"' if escape else '' }}',
    escape = {{ escape }},
    skip = {{ skip }},
    compression = '{{ 'gzip' if gzipped else 'none' }}',
    max_line_size = {{ max_line_bytes }},
    header = false,
    auto_detect = false,
    strict_mode = true,
    hive_partitioning = false
)
