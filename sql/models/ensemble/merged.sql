-- Add up the members' shares. One row per pair that any of them lists.
select
    {{ top_k.row }},
    {{ top_k.col }},
{% if sources %}
    -- The source is the member that gave the most, and the earlier of two that tie.
    case max(share)
{% for member in range(1, members + 1) %}
        when max(case when member = {{ member }} then share end) then max(case when member = {{ member }} then source end)
{% endfor %}
    end as source,
{% endif %}
    sum(share) as score
from {{ shares }} as shares
group by {{ top_k.row }}, {{ top_k.col }}
