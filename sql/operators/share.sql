-- One of {{ parts }} shares of the rows, so that the next steps need less memory.
select entries.*
from {{ relation }} as entries
where mod({{ key }}, {{ parts }}) = {{ part }}
