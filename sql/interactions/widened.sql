{% from 'macros/learning.sql' import learnable %}
{% set where = where_and() %}
-- {{ 'The pairs that models learn from' if learning is defined else 'The pairs that may be a reason for a recommendation' if reasons is defined else 'Every pair that a user has' }}. One row per user and item.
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
