{% from 'macros/learning.sql' import learnable %}
{% set where = where_and() %}
{% if learning is defined %}
-- The pairs that models learn from{{ ', with the dislikes' if dislikes is defined else '' }}. One row per user and item.
{% elif reasons is defined %}
-- The pairs that may be a reason for a recommendation. One row per user and item.
{% else %}
-- Every pair that a user has. One row per user and item.
{% endif %}
select user_key, item_key,{% for column in extras if column in ['occasions', 'target_time'] %} {{ column }},{% endfor %} {{ '' if 'is_target' in extras else 'true as ' }}is_target,
    {%+ if 'weight' not in extras %}{{ 1.0 }} as {% endif %}weight, {% if 'rating' not in extras %}cast(null as {{ double }}) as {% endif %}rating, {% if 'time' in extras %}pairs.time{% else %}cast(null as {{ double }}) as time{% endif %}, {{ 'liked' if 'liked' in extras else 'true as liked' }}
from {{ pairs }} as pairs
{% if learning is defined %}
{{ learnable(extras, heavy, dislikes is defined) -}}
{% elif reasons is defined %}
{% for column in extras if column in ['recent', 'liked'] %}
{{ where() }} {{ column }}
{% endfor %}
{% endif %}
