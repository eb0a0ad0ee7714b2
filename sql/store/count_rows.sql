select count(*) as total from {{ relation }}
