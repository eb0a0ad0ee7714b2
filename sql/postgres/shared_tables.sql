-- The tables that one connection has shared with its workers, and those that a killed one left. One row per table.
select name
from (
    select relname as name, substring(relname from '^sqlrec_work_(\d+)_') as made_by
    from pg_class
    join pg_namespace on pg_namespace.oid = pg_class.relnamespace
    where nspname = {{ schema }} and relkind = 'r' and relpersistence = 'u' and pg_has_role(relowner, 'usage')
) as unlogged_tables
where made_by = cast({{ connection }} as text)
    or made_by not in (select cast(pid as text) from pg_stat_activity)
