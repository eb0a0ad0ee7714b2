-- Events with the basket in the place of the user, so that the same steps count baskets.
select
{% if shared %}
    -- Two users never fill one basket, even under one id.
    cast(events.basket_id as {{ text }}) || case
        when shared.basket_id is null then ''
        else ' of ' || coalesce(cast(events.user_id as {{ text }}), '')
    end as user_id,
{% else %}
    events.basket_id as user_id,
{% endif %}
    item_id,
    events.timestamp,
    event,
    rating,
    quantity,
{% if typed is defined and typed %}
    role,
    is_target,
{% endif %}
    events.basket_id,
    price,
    load_id
from {{ events }} as events
{% if shared %}
left join {{ shared }} as shared on shared.basket_id = events.basket_id
{% endif %}
where events.basket_id is not null
