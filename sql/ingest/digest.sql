-- One row: a name that depends on all the rows of a table.
select left(md5(string_agg(cast(source as varchar), '' order by rowid)), 10) as name from {{ rows }} as source
