{% set tested_id %}tested.{{ id }}{% endset %}
-- The keys that training gave, and further ones for what is new in the test. One row per id in the test.
with tested as (
    select distinct {{ id }} from {{ events }} as events
),

last_known as (
    select coalesce(max({{ key }}), 0) as last_key from {{ known }} as known
)

select
    cast(
        coalesce(known.{{ key }}, last_key + row_number() over (partition by known.{{ key }} is null order by {{ by_bytes(tested_id) }}))
        as integer
    ) as {{ key }},
    tested.{{ id }},
    known.{{ key }} is not null as is_known
from tested
cross join last_known
left join {{ known }} as known on cast(known.{{ id }} as {{ text }}) = tested.{{ id }}
