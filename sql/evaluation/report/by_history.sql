{% set values = {'rmse': 'sqrt(avg(squared_error))', 'mae': 'avg(absolute_error)'} %}
-- A metric for users with histories of each length. One row per band, named by its shortest history.
with banded as (
    select
        scores.*,
        case{% for start in starts | reverse %} when history >= {{ start }} then {{ start }}{% endfor %} end as band
    from {{ scores }} as scores
)

select
    band,
    count(distinct user_id) as users,
    {%+ if metric in values %}{{ values[metric] }}{% else %}avg({{ metric | identifier }}){% endif %} as value
from banded
group by band
order by band
