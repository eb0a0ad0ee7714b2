-- A model's rows and the popular items that fill them up, which score 0. One row per user and rank.
select user_key, item_key, rank, score, cast({{ source }} as {{ text }}) as source{{ ', reason' if explained | default(false) else '' }}
from {{ ranked }} as ranked
{% if fills %}
union all
select user_key, item_key, rank, {{ 0.0 }}, 'popular'{{ ', null' if explained | default(false) else '' }}
from {{ fills }} as fills
{% endif %}
