-- One row per pair of users: the latest word on their link, and how many of the source's rows led to it.
-- Where times are equal or missing, the later row, and then the later load, is the latest.
with said as (
    select
        user_id,
        followed_id,
        coalesce(weight, 1) as weight,
        timestamp,
        coalesce(lower(event) not in ({{ commas(ends) }}), true) as active,
        count(*) over (partition by user_id, followed_id) as rows_used
    from {{ rows }}
    qualify row_number() over (partition by user_id, followed_id order by timestamp desc nulls last, position desc) = 1
)

{% if stored %}
, news as (
    select said.*
    from said
    left join {{ stored }} as stored using (user_id, followed_id)
    where stored.active is null
        or said.timestamp > stored.timestamp
        or (stored.timestamp is null and said.timestamp is not null)
        or (
            coalesce(said.timestamp = stored.timestamp, true)
            and (said.active, said.weight) <> (stored.active, stored.weight)
        )
)

select * from news
union all
select *, 0 from {{ stored }} as stored anti join news using (user_id, followed_id)
{% else %}
select * from said
{% endif %}
order by user_id, followed_id
