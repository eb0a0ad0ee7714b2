{% set counts = ['together', 'support', 'confidence', 'lift', 'jaccard', 'cosine'] %}
-- One model's neighbours, less those that so few people share that they would show someone's history.
-- One row per item and rank.
with own as (
    select * from {{ pairs }} as pairs where model = {{ model }}
),

{% if events %}
-- Here `together` counts baskets, and one person may have filled them all. A guest is known only by a basket.
buyers as (
    select
        user_id,
        item_id,
        basket_id,
        coalesce('user ' || cast(user_id as {{ text }}), 'basket ' || cast(basket_id as {{ text }})) as buyer
    from {{ events }} as events
    where basket_id is not null
),

common as (
    select own.item_id, own.similar_id
    from buyers as ours
    join buyers as theirs on theirs.basket_id = ours.basket_id and coalesce(theirs.user_id = ours.user_id, true)
    join own on own.item_id = ours.item_id and own.similar_id = theirs.item_id
    where own.together >= {{ min_users }}
    group by own.item_id, own.similar_id
    having count(distinct ours.buyer) >= {{ min_users }}
),
{% else %}
common as (
    select item_id, similar_id from own where together >= {{ min_users }}
),
{% endif %}

-- A pair that comes from the items' descriptions says nothing about anyone, once its counts are left out.
kept as (
    select
        own.model,
        item_id,
        cast(row_number() over (partition by item_id order by own.rank) as integer) as rank,
        similar_id,
        own.score,
{% for name in counts %}
        case when common.item_id is not null then own.{{ name | identifier }} end as {{ name | identifier }},
{% endfor %}
        own.source
    from own
    left join common using (item_id, similar_id)
{% if not is_content %}
    where common.item_id is not null
{% endif %}
)

select * from kept
{% if by_content %}
union all
select *
from {{ by_content }} as by_content
where not exists (select 1 from kept where kept.item_id = by_content.item_id)
{% endif %}
