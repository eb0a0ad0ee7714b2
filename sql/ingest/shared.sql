-- A source's rows, where those of one product have all that any of them says in these columns.
select * exclude (number) replace (
{% for position in positions[1:] %}
    coalesce(c{{ position }}, first(c{{ position }} ignore nulls) over product) as c{{ position }},
{% endfor %}
)
from (select *, row_number() over () as number from {{ rows }})
window product as (partition by c{{ positions[0] }} order by number)
order by number
