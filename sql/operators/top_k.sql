{# The top-k product, which does all the heavy work. Given `candidates` in the place of `product`, it only ranks. #}
{% from 'macros/exact.sql' import rounded %}
{% set row, col, kept = top_k.row, top_k.col, keep | default([]) %}
{% set best_first %}order by {{ rounded('rank_score') }} desc, {{ col }}{% endset %}
{% if title is defined and title %}
-- {{ title }} One row per {{ row }} and rank.
{% elif col == 'item_key' and row == 'user_key' %}
-- Score what each user's history points to, and keep the best items. One row per user and rank.
{% elif col == 'similar_key' and row == 'item_key' %}
-- Add up what links each pair of items, and keep each item's closest. One row per item and rank.
{% else %}
-- For each {{ row }}, keep the closest by {{ col }}. One row per {{ row }} and rank.
{% endif %}
with {% if product is defined %}{% include 'operators/product.sql' %},

{% endif %}{% include 'operators/eligible.sql' %},

{% if top_k.per_category %}
placed as (
    select *, row_number() over (partition by {{ row }}, category {{ best_first }}) as place
    from eligible
),

{% endif %}
-- Splitting by 2^27 + 1 rounds to 26 binary digits, so that equal scores tie. The smaller key wins a tie.
ranked as (
    select *, row_number() over (partition by {{ row }} {{ best_first }}) as rank
{% if top_k.per_category %}
    from placed
    where category is null or place <= {{ top_k.per_category }}
{% else %}
    from eligible
{% endif %}
)

select {{ row }}, {{ col }}, cast(rank as integer) as rank, {% for column in kept %}{{ column }}, {% endfor %}{% if top_k.divisors %}score{% else %}{{ rounded('rank_score') }} as score{% endif +%}
from ranked
{% if top_k.k %}
where rank <= {{ top_k.k }}
{% endif %}
