-- Whether a publication would refuse to let rows be deleted from a table. One row.
select count(*) > 0 as found
from pg_publication_tables
join pg_class on pg_class.oid = to_regclass({{ table | literal }})
where schemaname = {{ schema }} and tablename = relname and relreplident = 'd'
    and not exists (select 1 from pg_index where indrelid = pg_class.oid and indisprimary)
