{% if select is defined %}
insert into {{ table }}
{{ select }}
{% else %}
insert into {{ table }} ({{ commas(columns | map('identifier')) }})
values {% for _ in range(rows) %}({% for _ in columns %}?{{ '' if loop.last else ',' }}{% endfor %}){{ '' if loop.last else ',' }}{% endfor %}
{% endif %}
