-- Stored neighbours, each with where it came from. One row per item and rank.
{% for kind in kinds %}
{{ 'union all' if not loop.first else '' }}
select item_key, similar_key, rank, score, together, cast({{ kind.source }} as {{ text }}) as source
from {{ kind.tables.similar }} as pairs
{% endfor %}
