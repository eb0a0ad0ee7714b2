select count(*) as total from {{ relation }} as counted
