{% from 'macros/recency.sql' import halved %}
-- Who has lately taken the items that are most used now. One row per user and item.
with hottest as (
    select item_key, heat, row_number() over (order by heat desc, item_key) as place
    from {{ item_features }} as item_features
),

degrees as (
    select user_key, cast(count(*) as {{ double }}) as degree
    from {{ interactions }} as interactions
    group by user_key
)

select
    interactions.user_key,
    interactions.item_key,
    {{ halved('interactions.time', 'facts.latest', days) }}
        * pow(degrees.degree, {{ -degree_power }})
        * pow(hottest.heat + {{ 0.5 }}, {{ -settings.graph_to_power }}) as weight
from {{ interactions }} as interactions
cross join {{ facts }} as facts
join hottest on hottest.item_key = interactions.item_key
join degrees on degrees.user_key = interactions.user_key
-- After six half-lives, an interaction adds almost nothing.
where hottest.place <= {{ length }} and interactions.time > facts.latest - {{ 6 * days * 86400.0 }}
