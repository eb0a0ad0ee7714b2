{% from 'macros/posted.sql' import is_same_event, is_same_untimed_event %}
{% macro has_same_user(is_guest) -%}
    {% if is_guest -%}
        stored.user_id is null
    {%- elif dialect == 'sqlite' -%}
        stored.user_id = posted.user_id
    {%- else -%}
        cast(stored.user_id as {{ text }}) = cast(posted.user_id as {{ text }})
    {%- endif %}
{%- endmacro %}
-- The posted events that are not among the stored ones. One row per event.
-- Guests are looked up apart, since only = can use an index on the user.
{% for is_guest in (false, true) %}
select *
from {{ posted }} as posted
where posted.user_id is {{ 'null' if is_guest else 'not null' }}
    and not exists (
        select 1
        from {{ stored }} as stored
        where {{ has_same_user(is_guest) }}
            and {{ is_same_event() }}
    )
{% if their_table %}
    and not exists (
        select 1
        from {{ their_table }} as stored
        where posted.is_untimed = 1
            and {{ has_same_user(is_guest) }}
            and {{ is_same_untimed_event() }}
    )
{% endif %}
{{ '' if loop.last else 'union all' }}
{% endfor %}
