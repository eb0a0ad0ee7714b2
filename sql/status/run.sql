-- One build of one model. One row.
select * from {{ runs }} as runs where run_id = {{ run_id }}
