-- What is wrong with a model's lists. One row per kind of fault, so none if they are sound.
with listed as (
    select user_key, item_key from {{ ranked }} as ranked
    union all
    select user_key, item_key from {{ fills }} as fills
),

sampled as (
    select user_key, item_key from {{ ranked }} as ranked where mod(user_key, {{ stride }}) = 0
    union all
    select user_key, item_key from {{ fills }} as fills where mod(user_key, {{ stride }}) = 0
),

faults as (
    -- NaN is larger than any number on every engine that runs this.
    select 'scores that are not finite' as fault, count(*) as found
    from {{ ranked }} as ranked
    where score is null or abs(score) > 1e308
    union all
    select 'items listed twice', count(*)
    from (select 1 as twice from sampled group by user_key, item_key having count(*) > 1) as repeated
{% if seen %}
    union all
    select 'items that the user already has', count(*)
    from sampled
    join {{ seen }} as seen on seen.user_key = sampled.user_key and seen.item_key = sampled.item_key
    where mod(seen.user_key, {{ stride }}) = 0
{% endif %}
{% if allowed %}
    union all
    select 'items that the rules forbid', count(*)
    from listed
    where not exists (select 1 from {{ allowed }} as allowed where allowed.item_key = listed.item_key)
{% endif %}
{% if per_category %}
    union all
    select 'categories over their cap', count(*)
    from (
        select 1 as over_cap
        from sampled
        join {{ allowed }} as allowed on allowed.item_key = sampled.item_key
        where allowed.category is not null
        group by sampled.user_key, allowed.category
        having count(*) > {{ per_category }}
    ) as crowded
{% endif %}
)

select fault, found from faults where found > 0
