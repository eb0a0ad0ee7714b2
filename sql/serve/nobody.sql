-- The owner of a cart: key 0, and a null of the users' id type. One row.
select
    0 as user_key,
    (select user_id from {{ users }} as users where false) as user_id,
    cast(null as {{ text }}) as asked_id,
    1 as line
