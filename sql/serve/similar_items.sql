-- One item's neighbours, with their titles. One row per rank.
select
    pairs.model,
    pairs.item_id,
    pairs.rank,
    pairs.similar_id,
    {%+ if titles %}titles.title{% else %}cast(null as {{ text }}) as title{% endif %},
    pairs.score,
    {{ "case when further.similar_id is null then pairs.model else 'cooccurrence' end" if further else 'pairs.model' }} as source,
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
{% if further %}
left join {{ further }} as further on further.similar_id = pairs.similar_id
{% endif %}
where pairs.rank <= {{ n }}
order by pairs.rank
