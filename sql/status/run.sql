-- Some builds of models. One row per run.
select * from {{ runs }} as runs where run_id in ({{ commas(run_ids) }}) order by run_id
