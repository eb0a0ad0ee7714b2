{% from 'macros/exact.sql' import rounded %}
{% from 'models/content/weight_of.sql' import weight_of %}
{% set weight %}sqrt({{ weight_of('sized.property', properties) }} / sized.size){% endset %}
-- Every property as a set, for finding likely neighbours. One row per item and member of one of its sets.
with members as (
{% if mentions %}
    select distinct item_key, property, term
    from {{ mentions }} as mentions
{% endif %}
{{ '    union all' if mentions and numbers else '' }}
{% if numbers %}
    -- A number is the set of ever narrower bands that it falls in.
    select item_key, property, cast(cast(bands + least(floor(position * bands), bands - 1) as integer) as {{ text }}) as term
    from {{ numbers }} as numbers
    cross join (select 1 as bands union all select 3 union all select 10 union all select 40) as widths
{% endif %}
),

terms as (
    select
        property,
        term,
        cast(row_number() over (order by property, {{ by_bytes('term') }}) as integer) as term_key,
        cast(count(*) as integer) as holders
    from members
    group by property, term
),

sized as (
    select members.*, cast(count(*) over (partition by item_key, property) as integer) as size
    from members
)

select
    sized.item_key,
    sized.property,
    sized.size,
    terms.term_key,
    terms.holders,
    {{ rounded(weight) }} as weight
from sized
join terms on terms.property = sized.property and terms.term = sized.term
