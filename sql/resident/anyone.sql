-- A stand-in for every user. One row.
select 0 as user_key
