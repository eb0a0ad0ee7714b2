-- The pair that was typed. One row.
select 1 as line, cast({{ user }} as {{ text }}) as user_id, cast({{ item }} as {{ text }}) as item_id
