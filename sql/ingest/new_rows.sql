-- The rows of a source that are not stored yet. If it has a row three times and two are stored, one is new.
{% set key = commas(identity) %}
{% set stored_as %}{{ commas(columns) }}{% if load_id is defined %}, {{ load_id }} as load_id{% endif %}{% endset %}
{% if not nearby %}
select {{ stored_as }} from {{ rows }}
{% else %}
-- A hash only narrows down the rows that are then compared in full.
with suspects as materialized (
    select {{ key }}
    from {{ nearby }}
    where hash({{ key }}) in (select hash({{ key }}) from {{ rows }})
),

-- EXCEPT ALL says the same, but sorts both sides.
surplus as (
    select
        {{ key }},
        {% for column in columns if column not in identity %}
        max({{ column }}) as {{ column }},
        {% endfor %}
        cast(sum(side) as bigint) as copies
    from (
        select {{ commas(columns) }}, 1 as side
        from {{ rows }}
        where hash({{ key }}) in (select hash({{ key }}) from suspects)
        union all by name
        select {{ key }}, -1 as side
        from suspects
    )
    group by {{ key }}
    having sum(side) > 0
)

select {{ stored_as }}
from {{ rows }}
where hash({{ key }}) not in (select hash({{ key }}) from suspects)
union all
select {{ stored_as }}
from (select *, unnest(range(copies)) from surplus)
{% endif %}
