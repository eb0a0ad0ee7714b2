-- The numbers that one run gave to some users. One row per user that it knows.
select user_key from {{ users }} as users where {{ is_one_of('user_id', user_ids) }}
