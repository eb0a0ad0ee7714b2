-- The terms behind some means. One row per user, item and cause.
select
    evidence.user_key,
    evidence.item_key,
{% if peers %}
    cast('user' as {{ text }}) as kind,
    peers.user_key as because_key,
{% else %}
    cast('item' as {{ text }}) as kind,
    evidence.similar_key as because_key,
{% endif %}
    cast(null as {{ text }}) as label,
    {{ '' if aggregation == 'mean' else 'evidence.similarity * ' }}evidence.value / cast(means.divisor as {{ double }}) as contribution
from {{ evidence }} as evidence
join {{ means }} as means on means.user_key = evidence.user_key and means.item_key = evidence.item_key
{% if peers %}
join {{ peers }} as peers on peers.peer_key = evidence.similar_key
{% endif %}
{% if centered %}
union all
select user_key, item_key, 'baseline', null, 'the usual rating', expected
from {{ means }} as means
{% endif %}
