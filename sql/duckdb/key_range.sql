-- The rows from one key up to another.
select * from {{ relation }} as whole where {{ key }} >= {{ first }} and {{ key }} < {{ last }}
