-- Add rows, less those whose event_id is known.
insert into {{ table }}
values
{% for row in range(rows) %}
    ({% for at in range(width) %}{% if dialect == 'sqlite' %}?{% else %}${{ row * width + at + 1 }}{% endif %}{{ '' if loop.last else ',' }}{% endfor %}){{ '' if loop.last else ',' }}
{% endfor %}
on conflict do nothing
