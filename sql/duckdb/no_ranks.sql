{% set counts = top_k.divisors and not (product.left.weight or product.right.weight) %}
-- The columns of a top-k result, for a plan to fill.
select
    cast(null as integer) as {{ top_k.row }},
    cast(null as integer) as {{ top_k.col }},
{% if top_k.divisors and top_k.k is number and top_k.k < 128 %}
    -- Neighbours are stored in their millions, and neighbors/scored.sql widens this again.
    cast(null as tinyint) as rank,
{% else %}
    cast(null as integer) as rank,
{% endif %}
    cast(null as {{ 'integer' if counts else double }}) as score
limit 0
