-- The totals that an arm's figures and their intervals are worked out from. One row per arm.
select
    arm,
    count(*) as users,
    count(case when is_converted = 1 then 1 end) as converted,
    count(spent) as with_price,
    avg(coalesce(spent, 0)) as revenue,
    var_samp(coalesce(spent, 0)) as revenue_variance,
    count(case when impressions > 0 then 1 end) as users_shown,
    sum(impressions) as all_impressions,
    sum(clicks) as all_clicks,
    sum(impressions * impressions) as impressions_squared,
    sum(clicks * clicks) as clicks_squared,
    sum(clicks * impressions) as clicks_by_impressions
from {{ outcomes }} as outcomes
group by arm
