{% from 'macros/exact.sql' import rounded %}
-- The neighbours that have a rating to offer. One row per user, item and neighbour.
with offered as (
    select
        neighbors.{{ by.node }},
        ratings.{{ by.other }},
        neighbors.similar_key,
        neighbors.score as similarity,
        ratings.{{ 'value' if asked else value }} as value,
        ratings.liked
    from {{ neighbors }} as neighbors
{% if asked %}
    join {{ asked }} as ratings
        on ratings.node_key = neighbors.{{ by.node }} and ratings.similar_key = neighbors.similar_key
{% else %}
    join {{ ratings }} as ratings on ratings.{{ by.peer }} = neighbors.similar_key
{% endif %}
)

{% if k %}
select user_key, item_key, similar_key, similarity, value, liked
from (
    select
        offered.*,
        row_number() over (
            partition by user_key, item_key order by {{ rounded('similarity') }} desc, similar_key
        ) as place
    from offered
) as placed
where place <= {{ k }}
{% else %}
select * from offered
{% endif %}
