-- A step as a table.
{# Compressing arrays, and surveying their elements, takes longer than making them. #}
create {{ 'unlogged ' if shared else '' }}table {{ relation }}{{ ' with (toast_tuple_target = 8160)' if packed else '' }} as
{{ select }}
;
{% if packed %}
create unique index on {{ relation }} (row_key);
{% endif %}
-- Nothing analyses a temporary table by itself, and the next step's plan depends on it.
analyze {{ relation }}{{ ' (row_key)' if packed else '' }}
