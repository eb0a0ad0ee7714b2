-- How far down the popular items each user may have to look: 2^level, past those that they must skip.
{% if top_k.k and not top_k.only %}
-- One row per user. The margin of 1e-9 keeps a rounding error from cutting a level off.
select users.user_key, cast(ceil(ln(cast({{ top_k.k }}{{ ' + count(skipped.item_key)' if top_k.excluded else '' }} as {{ double }})) / ln({{ 2.0 }}) + 1e-9) as integer) as level
from {{ users }} as users
{% if top_k.excluded %}
left join {{ top_k.excluded }} as skipped on skipped.user_key = users.user_key
group by users.user_key
{% endif %}
{% else %}
-- No catalogue has 2^31 items.
select user_key, 31 as level from {{ users }} as users
{% endif %}
