-- One row: every key that the objects in a column have, at any depth.
select json_group_structure(to_json(c{{ column }})) as structure from {{ source }}
