-- DuckDB only. A function is a table macro.
{% if function %}
create or replace macro {{ name }}({{ function.parameter }}, {{ length }} := {{ usual_length }}) as table
{{ function.select }}
;
comment on macro table {{ name }} is {{ mark }}
{% else %}
drop macro table {{ name }}
{% endif %}
