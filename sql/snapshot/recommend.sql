{% from 'macros/experiment.sql' import arm %}
{% set own_arm = arm(experiment, 'asked.user_id') %}
-- DuckDB only. Stored lists, in the columns that `recommend` always gives. One row per user and rank.
with asked as (
    select user_id, line, {{ own_arm }} as arm, coalesce({{ model }}, arm, {{ default }}) as model
    from unnest([{{ commas(users) }}]) with ordinality as asked (user_id, line)
),

own as (
    select asked.line, lists.user_id, lists.model, lists.rank, lists.item_id, lists.score, lists.source
    from {{ lists }} as lists
    join asked on asked.user_id = cast(lists.user_id as varchar)
    where {{ is_one_of('lists.user_id', users) }}
{% if placement %}
        and lists.placement = {{ placement }}
{% else %}
        and lists.model = asked.model
{% endif %}
),

found as (
    select * from own
    union all
    select asked.line, null, lists.model, lists.rank, lists.item_id, lists.score, lists.source
{% if placement %}
    from {{ lists }} as lists
    join asked on lists.placement = {{ placement }} and lists.user_id is null
{% else %}
    from {{ newcomers }} as lists
    join asked on asked.model = lists.model
{% endif %}
    where asked.line not in (select line from own)
{% if placement %}
        -- A known user whose filter lets nothing through must not get a visitor's list.
        and asked.user_id not in (select cast(user_id as varchar) from {{ everyone }} where {{ is_one_of('user_id', users) }})
{% endif %}
)

select
    found.model,
    found.user_id,
    found.rank,
    found.item_id,
    {{ 'titles.title' if titles else 'cast(null as varchar)' }} as title,
    found.score,
    found.source,
    asked.arm,
    cast(null as varchar) as reason,
    cast(null as varchar) as reason_title,
    asked.user_id as asked_id
from found
join asked using (line)
{% if titles %}
left join {{ titles }} as titles on titles.item_id = found.item_id
{% endif %}
{% if n %}
where found.rank <= {{ n }}
{% endif %}
order by line, found.rank
