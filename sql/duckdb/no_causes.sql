-- The columns of the largest causes, for the compiled plan to fill.
select
    cast(null as integer) as user_key,
    cast(null as integer) as item_key,
    cast(null as integer) as kind_key,
    cast(null as integer) as cause_key
limit 0
