{% set salted %}{{ seed }} || ':' || cast(basket_id as {{ text }}){% endset %}
-- Hold out whole baskets by a seeded hash, whoever filled them. One row per event, with the part that holds it out, or 0.
with drawn as (
    select
        events.*,
        {{ text_hash(salted) }} as draw
    from {{ events }} as events
)

select
    drawn.*,
    case
        when basket_id is null then 0
{% if folds %}
        else 1 + mod(draw, {{ folds }})
{% else %}
        when mod(draw, 1000) < {{ share }} * 1000 then 1
        else 0
{% endif %}
    end as part
from drawn
