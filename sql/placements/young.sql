-- The items that are at most so many days older than the newest event. One row per item.
with first_events as (
    select item_id, min({{ seconds('events.timestamp') }}) as time
    from {{ source.events }} as events
    group by item_id
),

{% if column %}
dates as (
    select item_id, cast({{ column | identifier }} as timestamp) as dated from {{ source.catalog }} as catalog
),

{% endif %}
ages as (
    select
        items.item_key,
        coalesce(facts.latest, {{ seconds('current_timestamp') }})
{% if column %}
            - coalesce({{ seconds('dates.dated') }}, first_events.time) as age
{% else %}
            - first_events.time as age
{% endif %}
    from {{ items }} as items
    cross join {{ facts }} as facts
    left join first_events on first_events.item_id = items.item_id
{% if column %}
    left join dates on dates.item_id = items.item_id
{% endif %}
)

-- An item with no date and no event is brand new.
select item_key from ages where coalesce(age, 0) <= {{ days }} * 86400
