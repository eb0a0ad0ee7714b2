-- The columns of a relation, with none of its rows.
select * from {{ relation }} as relation where false
