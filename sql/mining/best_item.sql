-- How many transactions the most common item has. One row.
select coalesce(max(users), 0) as best from {{ items }} as items
