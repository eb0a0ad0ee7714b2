{% from 'macros/exact.sql' import on_grid %}
{% set largest = members | map(attribute='weight') | max %}
-- What each place in each member's list is worth. One row per member and listed pair.
{% for member in members %}
{% set share %}{{ member.weight }} * worth{% endset %}
{% if not loop.first %}
union all
{% endif %}
select
    {{ top_k.row }},
    {{ top_k.col }},
    {{ loop.index }} as member,
{% if sources %}
    source,
{% endif %}
    {{ on_grid(share, largest | literal) }} as share
from (
    select
        ranked.*,
{% if settings.method == 'votes' %}
        1 as worth
{% elif settings.method == 'reciprocal-rank' %}
        1 / (rank + {{ settings.rank_offset }}) as worth
{% else %}
        -- The common scale runs from 0, or from the lowest score if that is negative, to the best score.
        coalesce(
            cast(score - least(0, min(score) over (partition by {{ top_k.row }})) as {{ double }})
                / nullif(max(score) over (partition by {{ top_k.row }}) - least(0, min(score) over (partition by {{ top_k.row }})), 0),
            1
        ) as worth
{% endif %}
    from {{ member.ranked }} as ranked
{% if top_k.k %}
    where rank <= {{ top_k.k }}
{% endif %}
) as valued
{% endfor %}
