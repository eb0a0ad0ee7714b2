-- The measures of the rules that pass the filters. One row per rule.
with counts as (
    select
        splits.antecedent_key,
        splits.consequent_key,
        splits.count,
        cast(splits.count as {{ double }}) as both_sides,
        cast(splits.antecedent_count as {{ double }}) as left_side,
        cast(consequent.count as {{ double }}) as right_side,
        (select cast(total as {{ double }}) from {{ population }} as population) as total
    from {{ splits }} as splits
    join {{ itemsets }} as consequent on consequent.set_key = splits.consequent_key
),

-- Each is one division of whole numbers, so a rule that is exactly on a threshold equals it.
measures as (
    select
        antecedent_key,
        consequent_key,
        counts.count,
        both_sides / total as support,
        both_sides / left_side as confidence,
        both_sides * total / (left_side * right_side) as lift,
        (both_sides * total - left_side * right_side) / (total * total) as leverage,
        left_side * (total - right_side) / nullif(total * (left_side - both_sides), 0) as conviction
    from counts
)

select *
from measures
where lift >= {{ filters.min_lift }}
{% for side, item in [('antecedent', filters.antecedent), ('consequent', filters.consequent)] if item is not none %}
    and {{ side }}_key in (
        select subsets.set_key
        from {{ subsets }} as subsets
        join {{ items }} as items on items.item_key = subsets.item_key
        where {{ is_one_of('items.item_id', [item]) }}
    )
{% endfor %}
