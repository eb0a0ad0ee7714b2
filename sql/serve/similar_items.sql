-- One item's neighbours, with their titles. One row per rank.
select
    pairs.model,
    pairs.item_id,
    pairs.rank,
    pairs.similar_id,
    {{ 'titles.title' if titles else 'cast(null as ' ~ text ~ ') as title' }},
    pairs.score,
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
where {{ is_one_of('pairs.item_id', [item]) }} and pairs.rank <= {{ n }}
order by pairs.rank
