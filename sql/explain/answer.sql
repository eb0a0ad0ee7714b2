{% from 'macros/causes.sql' import named %}
{% set no_title %}cast(null as {{ text }}){% endset %}
-- Where the item stands, and why. One row per cause, the largest first; one row with no cause if it has no score.
select
    target.user_id,
    target.item_id,
    target.is_seen,
    coalesce(not seen.liked, false) as is_disliked,
    target.is_allowed,
    {{ 'titles.title' if titles else no_title }} as title,
    placed.rank,
    placed.score,
    placed.source,
    lines.kind,
    coalesce(cast(cause.item_id as {{ text }}), cast(neighbor.user_id as {{ text }}), lines.label) as because,
    {{ 'cause_titles.title' if titles else no_title }} as because_title,
    case when coalesce(cause.item_key, neighbor.user_key) is not null
        then replace(lines.label, '{}', coalesce(cast(cause.item_id as {{ text }}), ''))
    end as label,
    lines.contribution,
{% if together %}
    case
        when lines.kind in ('item'{{ ", 'user'" if by_users else '' }}) then coalesce(together.together, 0)
    end as together,
{% else %}
    null as together,
{% endif %}
    cause.users as because_users,
    target.users as item_users
from {{ target }} as target
left join {{ seen }} as seen on seen.item_key = target.item_key
left join {{ placed }} as placed on placed.item_key = target.item_key
left join {{ lines }} as lines on true
{% if together %}
left join {{ together }} as together on together.kind = lines.kind and together.because_key = lines.because_key
{% endif %}
{{ named(lines, 'lines', tables, titles) }}
{% if titles %}
left join {{ titles }} as titles on titles.item_id = target.item_id
{% endif %}
order by
    case when lines.kind = 'boost' then 1 else 0 end,
    lines.contribution desc,
    lines.kind,
    lines.because_key,
    lines.label
