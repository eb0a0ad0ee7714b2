-- Neighbours by content, which count no people. One row per item and rank.
select by_content.item_key, by_content.similar_key, by_content.rank, by_content.score, cast(null as integer) as together
from {{ by_content }} as by_content
{% if own %}
where not exists (select 1 from {{ own }} as own where own.item_key = by_content.item_key)
{% endif %}
