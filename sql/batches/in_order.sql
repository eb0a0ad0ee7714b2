{% set moment %}{{ since }} + row_number() over (){% endset %}
-- DuckDB only. Events that have no times at all get them from the order of their rows. One row per event.
select * replace (
    case when (select count(timestamp) from {{ events }}) > 0 then timestamp else {{ from_seconds(moment) }} end as timestamp
)
from {{ events }} as events
