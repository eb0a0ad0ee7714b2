-- Group the lists that look the same to a filter. One row per list.
-- A segment goes by the key of its first list, which is tested for them all.
select
    owners.{{ key }},
    min(owners.{{ key }}) over (
{% for column in user_columns %}
        {{ 'partition by' if loop.first else ',' }} users.{{ column | identifier }}
{% endfor %}
{% for column in viewed_columns %}
        {{ 'partition by' if loop.first and not user_columns else ',' }} viewed.{{ column | identifier }}
{% endfor %}
    ) as segment
from {{ owners }} as owners
{% if user_columns %}
left join {{ users }} as users on cast(users.user_id as {{ text }}) = owners.user_id
{% endif %}
{% if viewed_columns %}
left join {{ described }} as viewed on cast(viewed.item_id as {{ text }}) = owners.viewed_id
{% endif %}
