-- The candidates of each user who has a hit among theirs. One row per user and candidate.
with marked as (
    select
        ranked.user_key,
        ranked.item_key,
        case when truth.item_key is null then 0 else 1 end as hit
    from {{ ranked }} as ranked
    left join {{ truth }} as truth on truth.user_key = ranked.user_key and truth.item_key = ranked.item_key
)

select * from marked where user_key in (select user_key from marked where hit = 1)
