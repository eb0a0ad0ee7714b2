-- What tells this journal from any other. One row.
select name from {{ tables.head }}
