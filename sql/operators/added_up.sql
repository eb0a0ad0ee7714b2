-- Add up the weights that the steps above give each pair. One row per pair whose weights do not cancel out.
{% for part in parts %}
{% if not loop.first %}
union all
{% endif %}
select {{ part.key }}, {{ part.inner_key }}, sum({{ part.weight }}) as {{ part.weight }}
from {{ part.relation }} as entries
group by {{ part.key }}, {{ part.inner_key }}
having sum(entries.{{ part.weight }}) <> 0
{% endfor %}
