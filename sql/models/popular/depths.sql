-- How far down the best-sellers each user may have to look: 2^level, at least k plus what they must skip.
-- One row per user.
with skipped as (
    select users.user_key, {{ 'count(excluded.item_key)' if top_k.excluded else 0 }} as items
    from {{ users }} as users
{% if top_k.excluded %}
    left join {{ top_k.excluded }} as excluded on excluded.user_key = users.user_key
    group by users.user_key
{% endif %}
)

select
    user_key,
{% if top_k.k and not top_k.only %}
    cast(ceil(ln(cast({{ top_k.k }} + items as {{ double }})) / ln({{ 2.0 }}) + 1e-9) as integer) as level
{% else %}
    31 as level
{% endif %}
from skipped
