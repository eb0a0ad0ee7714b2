-- The rows of a source that are not stored yet. If it has a row three times and two are stored, one is new.
{% set names = columns | join(', ') %}
{% if not nearby %}
select {{ names }} from {{ rows }}
{% else %}
-- A hash only narrows down the rows that are then compared in full.
with suspects as materialized (
    select {{ names }}
    from {{ nearby }}
    where hash({{ names }}) in (select hash({{ names }}) from {{ rows }})
),

-- EXCEPT ALL says the same, but sorts both sides.
surplus as (
    select
        {{ names }},
        cast(sum(side) as bigint) as copies
    from (
        select {{ names }}, 1 as side
        from {{ rows }}
        where hash({{ names }}) in (select hash({{ names }}) from suspects)
        union all
        select {{ names }}, -1 as side
        from suspects
    )
    group by {{ names }}
    having sum(side) > 0
)

select {{ names }}
from {{ rows }}
where hash({{ names }}) not in (select hash({{ names }}) from suspects)
union all
select {{ names }}
from (select *, unnest(range(copies)) from surplus)
{% endif %}
