{% set columns = 'user_id, item_id, timestamp, event, rating, quantity, basket_id, price, load_id' %}
{% set moment %}newest.time + given.place{% endset %}
-- A user's events, and then the given items as their newest ones, a second apart. One row per event.
with newest as (
    select max(time) as time
    from (
        select latest as time from {{ facts }} as facts
{% if events %}
        union all
        select {{ seconds('events.timestamp') }} from {{ events }} as events
{% endif %}
    ) as times
)

{% if events %}
select {{ columns }} from {{ events }} as events
union all
{% endif %}
select
    asker.user_id,
    items.item_id,
    {{ from_seconds(moment) }} as timestamp,
    cast({{ event }} as {{ text }}) as event,
    cast(null as {{ double }}) as rating,
    cast(null as {{ double }}) as quantity,
    {%+ if events %}null{% else %}cast(null as {{ text }}){% endif %} as basket_id,
    cast(null as {{ double }}) as price,
    cast(null as integer) as load_id
from {{ given }} as given
join {{ items }} as items on cast(items.item_id as {{ text }}) = given.item_id
cross join {{ asker }} as asker
cross join newest
