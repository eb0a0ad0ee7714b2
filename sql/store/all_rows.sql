select * from {{ relation }} as every_row{{ ' limit 0' if empty is defined else '' }}
