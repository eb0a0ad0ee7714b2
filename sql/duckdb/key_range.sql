-- The rows from one key up to another.
select * from {{ relation }} as whole where {{ key }} >= {{ first }} and {{ key }} < {{ last }}
{% if entries is defined %}
-- The limit cuts nothing. It tells DuckDB how small this side is, so that it does not hash the other.
limit {{ entries }}
{% endif %}
