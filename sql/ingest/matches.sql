-- One row: how many of the stored ids each of these columns holds.
select
{% for position in positions %}
    count(distinct if(
        trim(cast(c{{ position }} as varchar)) in (select {{ stored[1] }} from {{ stored[0] }}), c{{ position }}, null
    )),
{% endfor %}
from {{ rows }}
