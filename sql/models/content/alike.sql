{% from 'macros/exact.sql' import on_grid %}
{% from 'models/content/weight_of.sql' import weight_of %}
{% set term %}{{ weight_of('property', properties) }} * similarity{% endset %}
-- The weighted sum of two items' similarities, property by property. One row per shortlisted pair.
-- A property that either item lacks adds nothing.
with shared as (
    select
        pairs.item_key,
        pairs.similar_key,
        ours.property,
        ours.size as our_size,
        theirs.size as their_size,
        cast(count(*) as {{ double }}) as in_common
    from {{ pairs }} as pairs
    join {{ members }} as ours on ours.item_key = pairs.item_key
    join {{ members }} as theirs on theirs.item_key = pairs.similar_key and theirs.term_key = ours.term_key
    where ours.property in (0{% for property in properties if property.kind != 'numbers' %}, {{ property.number }}{% endfor %})
    group by pairs.item_key, pairs.similar_key, ours.property, ours.size, theirs.size
),

similarities as (
    select
        item_key,
        similar_key,
        property,
        case
            -- Paths: the depth that they share, over the depth of the longer one.
            when property in (0{% for property in properties if property.kind == 'paths' %}, {{ property.number }}{% endfor %})
                then in_common / greatest(our_size, their_size)
            -- Sets: Jaccard's overlap.
            else in_common / (our_size + their_size - in_common)
        end as similarity
    from shared
{% if numbers %}
    union all
    -- Numbers: 1 when equal, and 0 at opposite ends of the range.
    select pairs.item_key, pairs.similar_key, ours.property, 1 - abs(ours.position - theirs.position)
    from {{ pairs }} as pairs
    join {{ numbers }} as ours on ours.item_key = pairs.item_key
    join {{ numbers }} as theirs on theirs.item_key = pairs.similar_key and theirs.property = ours.property
{% endif %}
)

select
    item_key,
    similar_key,
    sum({{ on_grid(term) }}) as score
from similarities
where similarity > 0
group by item_key, similar_key
