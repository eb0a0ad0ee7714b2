-- A table with one column under another name.
select * rename ({{ column | identifier }} as {{ name | identifier }}) from {{ table }}
