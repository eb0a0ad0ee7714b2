{% set left, right = product.left, product.right %}
-- The terms behind some scores. One row per user, item and cause.
with asked as (
    -- Each pair beside all that its user has. Listed items are popular, so all that leads to them is far more rows.
    select
        pairs.user_key,
        pairs.item_key,
        left_side.{{ left.inner_key }} as because_key,
        cast({% if left.weight %}left_side.{{ left.weight }}{% else %}1{% endif %} as {{ double }}) as weight
    from {{ left.relation }} as left_side
    join {{ pairs }} as pairs on pairs.user_key = left_side.{{ left.key }}{{ joined_first() }}
),

terms as (
    select
        asked.user_key,
        asked.item_key,
        asked.because_key,
        asked.weight{% if right.weight %} * right_side.{{ right.weight }}{% endif %} as contribution
    from asked
    join {{ right.relation }} as right_side
        on right_side.{{ right.inner_key }} = asked.because_key and right_side.{{ right.key }} = asked.item_key
){% if product.reduce == 'max' %},

-- Only the largest term counts.
placed as (
    select
        terms.*,
        row_number() over (partition by user_key, item_key order by contribution desc, because_key) as place
    from terms
){% endif %}


select
    user_key,
    item_key,
    cast({{ kind }} as {{ text }}) as kind,
    because_key,
    cast(null as {{ text }}) as label,
    contribution
from {{ 'placed where place = 1' if product.reduce == 'max' else 'terms' }}
