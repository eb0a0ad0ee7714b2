-- A number that changes when any row does. One row.
select sum(hash(sqlrec_row)) as checksum from {{ relation }} as sqlrec_row
