-- What each user's list must leave out. One row per user and item.
select seen.user_key, seen.item_key
from {{ seen }} as seen
{% if facts %}
cross join {{ facts }} as facts
{% endif %}
where not seen.liked
{% if facts %}
    -- They have had it too recently to be offered it again.
    or ({{ 'seen.is_target and ' if by_target else '' }}coalesce(facts.latest - seen.{{ 'target_time' if by_target else 'time' }} < {{ days }} * 86400, true))
{% elif not repeats %}
    or seen.is_target
{% endif %}
