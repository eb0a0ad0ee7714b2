-- The links, each weighing less the more links its via has: a user who has everything says little.
with degrees as (
    select {{ side.via }} as via_key, cast(count(*) as {{ double }}) as degree
    from {{ among | default(side.relation) }} as links
    group by {{ side.via }}
)

select
    links.{{ side.key }},
    links.{{ side.via }},
    pow(degrees.degree, {{ -power }}) as weight
from {{ side.relation }} as links
join degrees on degrees.via_key = links.{{ side.via }}
