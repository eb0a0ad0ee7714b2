-- A model's accuracy over all judged users, and over the known and the new apart. One row.
select
    count(distinct user_id) as users,
    count(distinct case when history = 0 then user_id end) as new_users,
    cast(sum(touched_items) as {{ double }}) / sum(test_items) as touched_share,
{% for kind in ['touched', 'discovered'] %}
    cast(sum(hits_{{ kind }}) as integer) as hits_{{ kind }},
    avg(recall_{{ kind }}) as recall_{{ kind }},
    avg(ndcg_{{ kind }}) as ndcg_{{ kind }},
{% endfor %}
{% for metric in metrics %}
    avg({{ metric | identifier }}) as {{ metric | identifier }},
{% endfor %}
{% for metric in apart %}
    avg(case when history > 0 then {{ metric | identifier }} end) as {{ metric }}_known,
    avg(case when history = 0 then {{ metric | identifier }} end) as {{ metric }}_new{{ '' if loop.last else ',' }}
{% endfor %}
from {{ scores }} as scores
