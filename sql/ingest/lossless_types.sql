-- One row: for each column of text, a type in which every value is still written as it was, if there is one.
select
{% for position in positions %}
    case
    {% for type in ['bigint', 'decimal(18, 2)', 'decimal(18, 4)', 'double', 'date', 'timestamp'] %}
        when count(c{{ position }}) = count_if(
            cast(try_cast(c{{ position }} as {{ type }}) as varchar) in (c{{ position }}, c{{ position }} || '.0')
        ) then '{{ type }}'
    {% endfor %}
    end as c{{ position }},
{% endfor %}
    count(*) as total
from {{ rows }}
