-- One item's stored list for a placement. The copy keeps only one of the counts. One row per rank.
select model, viewed_id as item_id, rank, item_id as similar_id, score, source, together,
{% for name in ['support', 'confidence', 'lift', 'jaccard', 'cosine'] %}
    cast(null as double) as {{ name }}{{ '' if loop.last else ',' }}
{% endfor %}
from {{ lists }} as lists
where placement = {{ placement }} and {{ is_one_of('viewed_id', [item]) }}
{% if n %}
    and rank <= {{ n }}
{% endif %}
