-- sqlrec's settings: for its own session, or for one transaction where they are `local`. One row.
select
    set_config('standard_conforming_strings', 'on', {{ local }}),
    set_config('timezone', 'UTC', {{ local }}),
    set_config('datestyle', 'ISO', {{ local }}),
    set_config('extra_float_digits', '3', {{ local }}),
    -- Compiling a small step takes longer than running it.
    set_config('jit', 'off', {{ local }}),
    -- Steps join on keys, which a small sample describes well enough.
    set_config('default_statistics_target', '20', {{ local }}),
{% if not local %}
    -- This cannot change in a process that has already had a temporary table.
    set_config('temp_buffers', {{ memory_limit or '128MB' | literal }}, false),
{% endif %}
{% if threads %}
    set_config('max_parallel_workers_per_gather', cast({{ threads - 1 }} as text), {{ local }}),
{% endif %}
    set_config('work_mem', {{ memory_limit or '128MB' | literal }}, {{ local }})
