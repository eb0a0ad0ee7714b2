-- A key for each item within each community. Users who meet on these keys are in one community.
select
    {{ side.via }},
    community,
    cast(row_number() over (order by community, {{ side.via }}) as integer) as via_key
from {{ side.relation }} as links
join {{ peers }} as peers on peers.{{ side.key }} = links.{{ side.key }}
group by {{ side.via }}, community
