-- One of {{ parts }} even shares of a relation's rows, by key.
select * from {{ relation }} as whole where mod({{ key }}, {{ parts }}) = {{ part }}
