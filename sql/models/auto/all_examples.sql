-- The examples in the order in which the learner adds them up. One row per candidate.
select * from {{ examples }} as examples
order by user_key, item_key
