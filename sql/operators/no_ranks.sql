-- The columns of a top-k result, for a plan to fill.
select
    cast(null as integer) as {{ cut.row }},
    cast(null as integer) as {{ cut.col }},
    cast(null as integer) as rank,
    cast(null as {{ double }}) as score
limit 0
