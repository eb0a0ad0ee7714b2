-- The candidates of each user who has a hit among theirs. One row per user and item.
with listed as (
{% for ranked in lists %}
    {{ '' if loop.first else 'union all ' }}select user_key, item_key from {{ ranked }} as ranked
{% endfor %}
),

marked as (
    select listed.user_key, listed.item_key, max(case when truth.item_key is null then 0 else 1 end) as hit
    from listed
    left join {{ truth }} as truth on truth.user_key = listed.user_key and truth.item_key = listed.item_key
    group by listed.user_key, listed.item_key
)

select * from marked where user_key in (select user_key from marked where hit = 1)
