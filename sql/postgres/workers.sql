-- How many processes the server gives one query. One row.
select cast(current_setting('max_parallel_workers_per_gather') as integer) + 1 as workers
