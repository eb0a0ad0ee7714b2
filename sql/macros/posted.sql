{# A site may post an event and also export it, often with more columns. The rows `stored` and `posted` are one event
   if this holds and their users are the same too. Where times are whole days, the sign tells a return from its purchase. #}
{% macro is_same_event() -%}
    {# The + keeps SQLite from looking the event up by its item, which may have very many. -#}
    {{ '+' if dialect == 'sqlite' else '' }}cast(stored.item_id as {{ text }}) = cast(posted.item_id as {{ text }})
        and {{ seconds('stored.timestamp') }} = {{ seconds('posted.timestamp') }}
        and coalesce(stored.event, '') = coalesce(posted.event, '')
        and (coalesce(stored.quantity, 1) < 0) = (coalesce(posted.quantity, 1) < 0)
{%- endmacro %}
