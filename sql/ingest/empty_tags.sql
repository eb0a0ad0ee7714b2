-- The columns of `tags`, and no rows.
select cast(null as varchar) as item_id, cast(null as varchar) as tag limit 0
