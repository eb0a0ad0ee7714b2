{% from 'macros/exact.sql' import on_grid %}
{% from 'macros/recency.sql' import weight_at_age %}
{% set faded %}daily.popularity * {{ weight_at_age('daily.days_ago - judged_days.days_ago - 1', 'daily.half_life') }}{% endset %}
{% set gain %}coalesce(taken.users, 0) / ln(cast(listed.place + 1 as {{ double }})){% endset %}
-- The half-life whose best-sellers would have foretold each of the last days best. One row.
-- It is null where counting all time does about as well.
with judged_days as (
    select distinct days_ago from {{ daily }} as daily where is_judged
),

known_before as (
    select
        judged_days.days_ago,
        daily.half_life,
        daily.item_key,
        sum({{ on_grid(faded) }}) as popularity
    from judged_days
    cross join {{ daily }} as daily
    where daily.days_ago > judged_days.days_ago
    group by judged_days.days_ago, daily.half_life, daily.item_key
),

listed as (
    select
        known_before.*,
        row_number() over (partition by days_ago, cast(half_life * 24 as integer) order by popularity desc, item_key) as place
    from known_before
    where popularity > 0
),

taken as (
    select item_key, days_ago, users from {{ daily }} as daily where half_life is null
),

-- As in nDCG, a hit counts for less further down the list.
scored as (
    select
        listed.half_life,
        sum({{ on_grid(gain) }}) * ln({{ 2.0 }}) as hits
    from listed
    left join taken using (item_key, days_ago)
    where listed.place <= {{ length }}
    group by listed.half_life
),

best as (
    select max(hits) as hits from scored
)

-- A longer half-life gives a steadier list, so take the longest that only chance may have beaten.
select case when count(*) = count(scored.half_life) then max(scored.half_life) end as days
from scored
cross join best
where scored.hits >= best.hits - 2 - sqrt(best.hits) / 2
