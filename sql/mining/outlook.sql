-- What a level says about the work ahead. A family is the itemsets that have one parent.
-- One row per number of items that a family is sure to combine freely.
with families as (
    select
        parent_key,
        count(*) as members,
        -- How often two members meet, if they are independent within their parent.
        (pow(sum(itemsets.count), 2) - sum(pow(itemsets.count, 2))) / 2 / max(parent_count) as meetings
    from {{ level }} as itemsets
    group by parent_key
),

-- Each member loses some of the parent's transactions. While all those losses together leave enough,
-- every combination of the members is frequent. Only large families are worth the sort.
losses as (
    select
        parent_key,
        parent_count - sum(parent_count - itemsets.count) over (
            partition by parent_key order by itemsets.count desc, item_key rows unbounded preceding
        ) as remaining
    from {{ level }} as itemsets
    where parent_key in (select parent_key from families where members >= 12)
        and {{ may_grow }}
),

certain as (
    select parent_key, count(*) as free_items
    from losses
    where remaining >= (select min_count from {{ threshold }} as threshold)
    group by parent_key
)

select
    coalesce(certain.free_items, 0) as free_items,
    count(*) as families,
    cast(sum(members) as bigint) as itemsets,
    cast(sum(members * (members - 1) / 2) as bigint) as candidates,
    cast(sum(meetings) as {{ double }}) as meetings
from families
left join certain on certain.parent_key = families.parent_key
group by coalesce(certain.free_items, 0)
