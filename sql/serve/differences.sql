-- The rows that one of two relations has, and the other lacks.
(select * from {{ first }} as first_rows except select * from {{ second }} as second_rows)
union all
(select * from {{ second }} as second_rows except select * from {{ first }} as first_rows)
