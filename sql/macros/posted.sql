{% macro is_same_action() -%}
    {# The + keeps SQLite from looking the event up by its item, which may have very many. -#}
    {{ '+' if dialect == 'sqlite' else '' }}cast(stored.item_id as {{ text }}) = cast(posted.item_id as {{ text }})
        and coalesce(stored.event, '') = coalesce(posted.event, '')
        and (coalesce(stored.quantity, 1) < 0) = (coalesce(posted.quantity, 1) < 0)
{%- endmacro %}

{# A site may post an event and also export it, often with more columns. The rows `stored` and `posted` are one event
   if this holds and their users are the same too. Where times are whole days, the sign tells a return from its purchase. #}
{% macro is_same_event() -%}
    {{ is_same_action() }}
        and {{ seconds('stored.timestamp') }} = {{ seconds('posted.timestamp') }}
{%- endmacro %}

{# The same, for an event that was posted with no time, and so has the time when it arrived or none.
   The site's own time may be in any zone, up to 14 hours off, and a date alone stands for its whole day. #}
{% macro is_same_untimed_event() -%}
    {% set time, arrival = seconds('stored.timestamp'), seconds('posted.timestamp') -%}
    {{ is_same_action() }}
        and coalesce(
            {{ arrival }} - {{ time }}
                between -14 * 3600 and (case when floor({{ time }} / 86400) * 86400 = {{ time }} then 38 else 14 end) * 3600,
            true
        )
        and coalesce(cast(stored.basket_id as {{ text }}) = cast(posted.basket_id as {{ text }}), true)
        and (posted.rating is null or stored.rating = posted.rating)
{%- endmacro %}
