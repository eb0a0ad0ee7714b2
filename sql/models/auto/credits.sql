{% from 'macros/blend.sql' import is_route, key_of %}
{% from 'macros/funnel.sql' import is_funnel, node %}
-- The left side of the blend, with the cause that causes.sql credits each entry's terms to. One row per entry.
select
    entries.*,
    case
{% if touches %}
        when {{ is_funnel('inner_key') }} and touches.stage_key is not null then {{ kinds.index('own') }}
        when {{ is_funnel('inner_key') }} then {{ kinds.index('item') }}
{% endif %}
        when {{ is_route('inner_key', 'trending') }} then {{ kinds.index('trending') }}
{% for route, _ in people if route == 'similar_users' %}
        when {{ is_route('inner_key', route) }} then {{ shared }}
{% endfor %}
{% if not visits %}
        when {{ is_route('inner_key', 'friends') }} then {{ kinds.index('user') }}
{% endif %}
        else {{ kinds.index('item') }}
    end as kind_key,
{% if touches %}
    case
        when {{ is_funnel('inner_key') }} then cast(floor(({{ key_of('inner_key') }} - 1) / {{ stages | length | float }}) as integer)
        else {{ key_of('inner_key') }}
    end as cause_key
from {{ sources }} as entries
left join (select * from {{ touches }} as touches where stage_key = {{ stages.touched }}) as touches
    on touches.user_key = entries.user_key
    and {{ node('touches.item_key', 'touches.stage_key', stages) }} = {{ key_of('inner_key') }} - 1
{% else %}
    {{ key_of('inner_key') }} as cause_key
from {{ sources }} as entries
{% endif %}
