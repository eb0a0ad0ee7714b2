{% from 'macros/causes.sql' import key_or_label %}
{% from 'macros/blend.sql' import is_route, key_of %}
{% from 'macros/exact.sql' import on_grid %}
-- The terms of the blend, by what a person would call their cause. One row per user, item and cause.
with routed as (
    select
        user_key,
        item_key,
        cast(case
            when {{ is_route('because_key', 'trending') }} then 'trending'
{% for route, _ in user_features.people if route == 'similar_users' %}
            when {{ is_route('because_key', route) }} then 'stranger'
{% endfor %}
{% if not user_features.visits %}
            when {{ is_route('because_key', 'friends') }} then 'user'
{% endif %}
            else 'item'
        end as {{ text }}) as kind,
        {{ key_of('because_key') }} as cause_key,
        contribution
    from {{ terms }} as terms
),

{% for route, people in user_features.people if route == 'similar_users' and only_direct is not defined %}
-- Each similar user's part of a score, beside each item that may have made them similar.
strangers as {{ worked_out_first() }}(
    select
        routed.user_key,
        routed.item_key,
        routed.cause_key as stranger_key,
        histories.item_key as own_key,
        routed.contribution * histories.as_all as amount,
        people.score
    from routed
    join {{ people }} as people on people.user_key = routed.user_key and people.similar_key = routed.cause_key
{% if contenders is defined %}
    join {{ contenders }} as histories on histories.user_key = routed.user_key and histories.listed_key = routed.item_key
{% else %}
    join {{ user_features.histories }} as histories on histories.user_key = routed.user_key
{% endif %}
    where routed.kind = 'stranger'
),

{% endfor %}
causes as (
    select user_key, item_key, kind, cause_key, contribution
    from routed
    where kind <> 'stranger'
{% if contenders is defined %}
        and (kind <> 'item' or exists (
            select 1 from {{ contenders }} as contenders
            where contenders.user_key = routed.user_key
                and contenders.listed_key = routed.item_key
                and contenders.item_key = routed.cause_key
        ))
{% endif %}
{% for route, people in user_features.people if route == 'similar_users' and only_direct is not defined %}
    union all
    -- A stranger is never named. Their part goes to the items that made them similar.
    select
        strangers.user_key,
        strangers.item_key,
        'item',
        strangers.own_key,
        strangers.amount * user_item_weights.likeness / strangers.score
    from strangers
    join {{ tables.user_item_weights }} as user_item_weights
        on user_item_weights.user_key = strangers.stranger_key and user_item_weights.item_key = strangers.own_key
{% endfor %}
)

select
    user_key,
    item_key,
    kind,
    {{ key_or_label() }},
    sum({{ on_grid('contribution') }}) as contribution
from causes
group by user_key, item_key, kind, cause_key
