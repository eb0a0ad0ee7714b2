{% from 'macros/exact.sql' import on_grid %}
-- How much of a cosine comes from each item of the history. One row per user, item and history item.
select
    pairs.user_key,
    pairs.item_key,
    cast('item' as {{ text }}) as kind,
    history.item_key as because_key,
    cast(null as {{ text }}) as label,
    sum({{ on_grid('history.weight * vectors.weight * postings.weight / profiles.length') }}) as contribution
from {{ pairs }} as pairs
join {{ postings }} as postings on postings.item_key = pairs.item_key
join {{ profiles }} as profiles on profiles.user_key = pairs.user_key and profiles.term_key = postings.term_key
join {{ history }} as history on history.user_key = pairs.user_key
join {{ vectors }} as vectors on vectors.item_key = history.item_key and vectors.term_key = postings.term_key
group by pairs.user_key, pairs.item_key, history.item_key
