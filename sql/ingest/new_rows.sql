-- The rows of a source that are not stored yet. If it has a row three times and two are stored, one is new.
{% set names = columns | join(', ') %}
{% if not stored %}
select {{ names }} from {{ rows }}
{% else %}
with nearby as not materialized (
    select {{ names }}
    from {{ stored }}
    {% if span %}
    -- DuckDB knows the range of times in each block of rows, so for one day it reads only that day's blocks.
    where timestamp between {{ span.earliest }} and {{ span.latest }}
    {% if span.some_untimed %}
    union all
    select {{ names }}
    from {{ stored }}
    where timestamp is null
    {% endif %}
    {% endif %}
),

-- A hash only narrows down the rows that are then compared in full.
suspects as materialized (
    select *
    from nearby
    where hash({{ names }}) in (select hash({{ names }}) from {{ rows }})
)

select {{ names }}
from {{ rows }}
where hash({{ names }}) not in (select hash({{ names }}) from suspects)
union all
(
    select {{ names }}
    from {{ rows }}
    where hash({{ names }}) in (select hash({{ names }}) from suspects)
    except all
    select {{ names }} from suspects
)
{% endif %}
