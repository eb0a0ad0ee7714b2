-- How much of a score comes from each item of the history. One row per user, item and cause.
with terms as (
    select
        scores.user_key,
        scores.item_key,
        pulled.because_key,
        scores.score,
        pulled.term{% if ridges %} / {{ ridges[1] }}{% endif %} as term
    from {{ pulled }} as pulled
    join {{ scores }} as scores on scores.user_key = pulled.user_key and scores.item_key = pulled.item_key
    join {{ history }} as history on history.user_key = pulled.user_key and history.item_key = pulled.because_key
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
