-- One row: how many of a source's rows changed a link.
select cast(coalesce(sum(rows_used), 0) as bigint) as total from {{ merged }}
