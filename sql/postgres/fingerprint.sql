-- Two numbers that change when a table's rows do. One row.
select count(*), sum(hashtextextended(cast(each_row.* as text), 0)) from {{ relation }} as each_row
