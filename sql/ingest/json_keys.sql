-- One row per key that any object in a JSON file has.
with entries as (
    select
        json,
        unnest(json_keys(json)) as name,
        unnest(range(len(json_keys(json)))) as position
    from read_json_objects({{ path }}, format = {{ layout }}, hive_partitioning = false)
)

select
    name,
    bool_or(starts_with(json -> ('/' || replace(replace(name, '~', '~0'), '/', '~1')), '[')) as is_list
from entries
where name <> ''
group by name
order by min(position), name
