-- Set where bare table names are looked for. One row.
select set_config('search_path', {{ path }}, {{ local }})
