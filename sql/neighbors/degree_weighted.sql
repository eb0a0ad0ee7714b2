-- The links, each weighing less the more links its inner key has: a user who has everything says little.
with degrees as (
    select {{ matrix.inner_key }} as inner_key, cast(count(*) as {{ double }}) as degree
    from {{ among | default(matrix.relation) }} as links
    group by {{ matrix.inner_key }}
)

select
    links.{{ matrix.key }},
    links.{{ matrix.inner_key }},
    pow(degrees.degree, {{ -power }}) as weight
from {{ matrix.relation }} as links
join degrees on degrees.inner_key = links.{{ matrix.inner_key }}
