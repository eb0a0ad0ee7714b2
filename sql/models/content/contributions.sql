{% from 'macros/exact.sql' import on_grid %}
-- How much of a cosine comes from each item of the history. One row per user, item and history item.
-- Each side is tied to its user first, or a common term would pair up items of every user.
with listed as {{ worked_out_first() }}(
    select pairs.user_key, pairs.item_key, postings.term_key, postings.weight
    from {{ pairs }} as pairs
    join {{ postings }} as postings on postings.item_key = pairs.item_key
),

own as {{ worked_out_first() }}(
    select history.user_key, history.item_key, vectors.term_key, history.weight * vectors.weight as weight
    from {{ history }} as history
    join {{ vectors }} as vectors on vectors.item_key = history.item_key
)

select
    listed.user_key,
    listed.item_key,
    cast('item' as {{ text }}) as kind,
    own.item_key as because_key,
    cast(null as {{ text }}) as label,
    sum({{ on_grid('own.weight * listed.weight / profiles.length') }}) as contribution
from listed
join own on own.user_key = listed.user_key and own.term_key = listed.term_key
join {{ profiles }} as profiles on profiles.user_key = listed.user_key and profiles.term_key = listed.term_key
group by listed.user_key, listed.item_key, own.item_key
