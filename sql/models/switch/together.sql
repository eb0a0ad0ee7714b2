-- The members' rows, one after another. No user is in two of them.
{% for part in parts %}
{{ 'union all' if not loop.first else '' }}
select {{ commas(columns) }} from {{ part }} as part
{% endfor %}
