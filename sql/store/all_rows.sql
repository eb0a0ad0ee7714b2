select * from {{ relation }}{{ ' limit 0' if empty is defined else '' }}
