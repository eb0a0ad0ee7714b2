-- How far the journal has got. One row.
select position, events, stock, erasures, keep_days from {{ tables.head }}
