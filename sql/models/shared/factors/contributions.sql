-- How much of a score comes from each item of the history. One row per user, item and cause.
with terms as (
    select
        scores.user_key,
        scores.item_key,
        pulls.item_key as because_key,
        scores.score,
{% if ridges | default(none) %}
        -- The first factor and the last are the biases, which no item accounts for.
        sum(case when ours.factor between 2 and {{ ridges | length }} then pulls.amount * ours.weight * theirs.weight end)
            / {{ ridges[1] }} as term
{% else %}
        sum(pulls.amount * ours.weight * theirs.weight) as term
{% endif %}
    from {{ scores }} as scores
    join {{ pulls }} as pulls on pulls.user_key = scores.user_key
    join {{ history }} as history on history.user_key = pulls.user_key and history.item_key = pulls.item_key
    join {{ items }} as ours on ours.item_key = pulls.item_key
    join {{ items }} as theirs on theirs.item_key = scores.item_key and theirs.factor = ours.factor
    group by scores.user_key, scores.item_key, pulls.item_key, scores.score
)

select
    user_key,
    item_key,
    cast('item' as {{ text }}) as kind,
    because_key,
    cast(null as {{ text }}) as label,
{% if in_proportion is defined %}
    -- The fit is not linear in the history, so its score is shared out in proportion.
    coalesce(score * term / nullif(sum(term) over (partition by user_key, item_key), 0), 0) as contribution
{% else %}
    term as contribution
{% endif %}
from terms
where term <> 0
{% if rest is defined %}
union all
select scores.user_key, scores.item_key, 'baseline', null, {{ rest }}, scores.score - coalesce(sum(terms.term), 0)
from {{ scores }} as scores
left join terms on terms.user_key = scores.user_key and terms.item_key = scores.item_key
group by scores.user_key, scores.item_key, scores.score
{% endif %}
