{% set counts = ['together', 'support', 'confidence', 'lift', 'jaccard', 'cosine'] %}
-- One model's neighbours, less those that so few people share that they would show someone's history.
-- One row per item and rank.
with own as (
    select * from {{ pairs }} as pairs where model = {{ model }}
),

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
    left join {{ shared }} as common using (item_id, similar_id)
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
