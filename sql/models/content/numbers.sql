-- Each number's position between its column's least (0) and greatest (1). One row per item and property.
with known as (
{% for property in properties %}
    {{ 'union all' if not loop.first else '' }}
{% set column %}catalog.{{ property.name | identifier }}{% endset %}
    select
        items.item_key,
        {{ property.number }} as property,
        cast({{ seconds(column) if property.is_time else column }} as {{ double }}) as amount
    from {{ catalog }} as catalog
    join {{ items }} as items on items.item_id = catalog.item_id
{% endfor %}
),

finite as (
    select
        known.*,
        min(amount) over (partition by property) as low,
        max(amount) over (partition by property) as high
    from known
    where abs(amount) < 1e300
)

select
    item_key,
    property,
    coalesce((amount - low) / nullif(high - low, 0), 0) as position
from finite
