{# Earlier steps as CTEs. The answer's order holds, so it is not wrapped, and must have no `with` of its own. #}
{% for name, select in steps %}
{{ 'with' if loop.first else ',' }} {{ name }} as (
{{ select }}
)
{% endfor %}
{{ answer }}
