-- The rows that came after one position, and no later than another.
select * from {{ table }} as journal where position > {{ after }} and position <= {{ until }}
