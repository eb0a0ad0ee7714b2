create table {{ table }} (
{% for name, type in columns | items %}
    {{ name | identifier }} {{ type }}{{ '' if loop.last else ',' }}
{% endfor %}
)
