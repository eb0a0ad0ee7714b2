-- Take the rows of some loads out of a table.
delete from {{ table }} where {{ column | identifier }} = {{ value }}
