-- The rule behind each score: the most confident, then the shortest, then the most frequent.
-- One row per user and item.
with placed as (
    select
        pairs.user_key,
        pairs.item_key,
        rules.label,
        rules.confidence,
        row_number() over (
            partition by pairs.user_key, pairs.item_key
            order by rules.confidence desc, rules.size, rules.count desc, {{ by_bytes('rules.label') }}
        ) as place
    from {{ pairs }} as pairs
    join {{ rules }} as rules on rules.item_key = pairs.item_key
    join {{ matches }} as matches on matches.user_key = pairs.user_key and matches.set_key = rules.antecedent_key
)

select
    user_key,
    item_key,
    cast('rule' as {{ text }}) as kind,
    cast(null as integer) as because_key,
    label,
    confidence as contribution
from placed
where place = 1
