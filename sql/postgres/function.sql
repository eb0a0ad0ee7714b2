-- A function that runs with its owner's rights, so that a caller needs only the right to execute it.
create or replace function {{ name }}(
    {{ function.parameter }} text{{ '[]' if takes_list else '' }},
    {{ length }} integer default {{ usual_length }}
)
returns table (model text, rank integer, item_id {{ function.id_type }}, title text, score double precision, source text, arm text)
language sql
stable
security definer
-- With pg_temp last, a caller's temporary table cannot stand in for a real one.
set search_path = pg_catalog, {% for schema in path %}{{ schema | identifier }}, {% endfor %}pg_temp
set standard_conforming_strings = on
set timezone = 'UTC'
set jit = off
set work_mem = '64MB'
as {{ body }}
;
comment on function {{ name }} is {{ mark }}
{% if is_new %}
;
revoke all on function {{ name }} from public
{% endif %}
{% for role, may_pass_on in grants %}
;
grant execute on function {{ name }} to {{ role }}{{ ' with grant option' if may_pass_on else '' }}
{% endfor %}
