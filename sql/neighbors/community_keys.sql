-- A key for each item within each community. Users who meet on these keys are in one community.
select
    {{ matrix.inner_key }},
    community,
    cast(row_number() over (order by community, {{ matrix.inner_key }}) as integer) as inner_key
from {{ matrix.relation }} as links
join {{ peers }} as peers on peers.{{ matrix.key }} = links.{{ matrix.key }}
group by {{ matrix.inner_key }}, community
