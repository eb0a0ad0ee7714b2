-- The latest builds. One row per run.
select run_id, model, built_at, events, users, items from {{ runs }} as runs order by run_id desc limit {{ most }}
