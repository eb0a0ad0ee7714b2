-- {{ 'The pairs that models learn from' if learning is defined else 'The pairs that may be a reason for a recommendation' if reasons is defined else 'Every pair that a user has' }}. One row per user and item.
select
    user_key,
    item_key,
    {{ 'weight' if 'weight' in extras else 1.0 | literal ~ ' as weight' }},
    {{ 'rating' if 'rating' in extras else 'cast(null as ' ~ double ~ ') as rating' }},
    {{ 'pairs.time' if 'time' in extras else 'cast(null as ' ~ double ~ ') as time' }},
{% if 'occasions' in extras %}
    occasions,
{% endif %}
    {{ 'liked' if 'liked' in extras else 'true as liked' }}
from {{ pairs }} as pairs
where {{ 'recent' if 'recent' in extras and (learning is defined or reasons is defined) else 'true' }}
{% if reasons is defined and 'liked' in extras %}
    and liked
{% endif %}
{% if learning is defined and heavy %}
    and not exists (select 1 from {{ heavy }} as heavy where heavy.user_key = pairs.user_key)
{% endif %}
