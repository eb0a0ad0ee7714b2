-- What the funnel's weights are learned from. One row per candidate, with a column for each stage and term.
select
    candidates.user_key,
    candidates.item_key,
{% for name, _ in flows %}
    coalesce({{ name }}.score, 0) as {{ name }}_term,
{% endfor %}
{% for stage_key in stage_keys %}
{% for term in own_terms %}
    coalesce(at_{{ stage_key }}.{{ term }}, 0) as {{ term }}_{{ stage_key }}_term,
{% endfor %}
{% endfor %}
    coalesce(rates.conversion, 0) as conversion,
    candidates.hit
from {{ candidates }} as candidates
{% for name, totals in flows %}
left join {{ totals }} as {{ name }} on {{ name }}.user_key = candidates.user_key and {{ name }}.item_key = candidates.item_key
{% endfor %}
{% for stage_key in stage_keys %}
left join {{ own }} as at_{{ stage_key }}
    on at_{{ stage_key }}.user_key = candidates.user_key
    and at_{{ stage_key }}.item_key = candidates.item_key
    and at_{{ stage_key }}.stage_key = {{ stage_key }}
{% endfor %}
left join {{ rates }} as rates on rates.item_key = candidates.item_key and rates.stage_key = {{ stages.touched }}
