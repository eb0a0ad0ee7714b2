-- What a placement's filter reads about a list's user and its viewed item. One row per list.
select
    1 as one{% for name in user_columns %},
    users.trait_{{ loop.index }}{% endfor %}{% for name in viewed_columns %},
    viewed.trait_{{ loop.index }}{% endfor %}

from {{ owners }} as owners
{% if user_columns %}
left join {{ users }} as users on users.user_id = owners.user_id
{% endif %}
{% if viewed_columns %}
left join {{ items }} as viewed on viewed.item_id = owners.viewed_id
{% endif %}
