{% from 'macros/exact.sql' import on_grid %}
-- The totals of many products that have one left side. One row per given pair.
with asked as (
    -- Each pair beside each of its user's entries. Following every link would be far more rows.
    select left_side.*, pairs.item_key
    from {{ pairs }} as pairs
    join {{ left }} as left_side on left_side.user_key = pairs.user_key{{ joined_first() }}
),

right_sides as (
{% for own in rights %}
{% if not loop.first %}
    union all
{% endif %}
    select
{% for right in rights %}
{% for weight in right.weights.values() | map('last') | unique %}
        {% if right != own %}cast(null as {{ double }}) as {% endif %}{{ weight }},
{% endfor %}
{% endfor %}
        inner_key,
        item_key
    from {{ own.relation }} as right_side
{% endfor %}
),

totals as (
    select
{% for right in rights %}
{% for name, (left_weight, right_weight) in right.weights.items() %}
{% set term %}asked.{{ left_weight }} * right_sides.{{ right_weight }}{% endset %}
        sum({{ on_grid(term) }}) as {{ name }},
{% endfor %}
{% endfor %}
        asked.user_key,
        asked.item_key
    from asked
    join right_sides on right_sides.inner_key = asked.inner_key and right_sides.item_key = asked.item_key
    group by asked.user_key, asked.item_key
)

select
{% for right in rights %}
{% for name in right.weights %}
    coalesce(totals.{{ name }}, 0) as {{ name }},
{% endfor %}
{% endfor %}
    pairs.user_key,
    pairs.item_key
from {{ pairs }} as pairs
left join totals on totals.user_key = pairs.user_key and totals.item_key = pairs.item_key
