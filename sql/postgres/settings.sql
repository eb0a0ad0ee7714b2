-- sqlrec's settings for its own session. One row.
select
    set_config('standard_conforming_strings', 'on', false),
    set_config('timezone', 'UTC', false),
    set_config('datestyle', 'ISO', false),
    set_config('extra_float_digits', '3', false),
    -- Compiling a small step takes longer than running it.
    set_config('jit', 'off', false),
    -- Steps join on keys, which a small sample describes well enough.
    set_config('default_statistics_target', '20', false),
    set_config('work_mem', {{ memory_limit or '128MB' | literal }}, false),
    set_config('temp_buffers', {{ memory_limit or '128MB' | literal }}, false),
{% if threads %}
    set_config('max_parallel_workers_per_gather', cast({{ threads - 1 }} as text), false),
{% endif %}
    set_config('default_transaction_read_only', cast({{ read_only }} as text), false)
