-- One row per object in a JSON file.
select json as c0
from read_json_objects({{ path }}, format = '{{ 'array' if is_array else 'unstructured' }}', hive_partitioning = false)
