-- What adds up to the score: the model's causes, and what a boost adds to them. One row per cause.
with causes as (
    select kind, because_key, label, cast(contribution as {{ double }}) as contribution
    from {{ causes }} as causes
)

select * from causes
{% if boost %}
union all
select
    'boost',
    cast(null as integer),
    cast({{ boost }} as {{ text }}),
    case when base.score < 0 then base.score / target.boost else base.score * target.boost end - base.score
from (select sum(contribution) as score from causes) as base
cross join {{ target }} as target
where base.score is not null
{% endif %}
