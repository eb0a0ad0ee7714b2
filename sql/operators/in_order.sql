-- The same rows in one order, so that arrays from different steps line up and add up alike.
select * from {{ pairs }} as pairs
order by user_key, item_key
