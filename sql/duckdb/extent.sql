-- How many rows a relation has, and the key after its last. One row.
select count(*) as entries, coalesce(max({{ key }}) + 1, 0) as beyond from {{ relation }} as whole
