{% from 'macros/experiment.sql' import arm %}
-- One item's list, with its titles. One row per rank.
select
    pairs.model,
    pairs.item_id,
    pairs.rank,
    pairs.similar_id,
    {%+ if titles %}titles.title{% else %}cast(null as {{ text }}) as title{% endif %},
    pairs.score,
    pairs.source,
{% if user is not none %}
    {{ arm(experiment, user) }} as arm,
{% endif %}
    pairs.together,
    pairs.support,
    pairs.confidence,
    pairs.lift,
    pairs.jaccard,
    pairs.cosine
from {{ pairs }} as pairs
{% if titles %}
left join {{ titles }} as titles on titles.item_id = pairs.similar_id
{% endif %}
order by pairs.rank
