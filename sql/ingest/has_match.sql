-- One row: whether any value of a column matches a pattern.
select exists (select 1 from {{ relation }} where regexp_full_match({{ column }}, {{ pattern }})) as found
