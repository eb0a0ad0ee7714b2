{% set counts = top_k.divisors and not (product.left.weight or product.right.weight) %}
-- The columns of a top-k result, for a plan to fill.
select
    cast(null as integer) as {{ top_k.row }},
    cast(null as integer) as {{ top_k.col }},
    cast(null as integer) as rank,
    cast(null as {{ 'integer' if counts else double }}) as score
limit 0
