-- How much of a cosine comes from each item of the history. One row per user, item and history item.
with lengths as (
    select distinct user_key, length
    from {{ profiles }} as profiles
)

select
    pulled.user_key,
    pulled.item_key,
    cast('item' as {{ text }}) as kind,
    pulled.because_key,
    cast(null as {{ text }}) as label,
    pulled.term / lengths.length as contribution
from {{ pulled }} as pulled
join lengths on lengths.user_key = pulled.user_key
where pulled.term <> 0
