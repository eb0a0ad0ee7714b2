-- Take the rows of one load out of a table, or those of all.
delete from {{ table }}{% if load_id %} where load_id = {{ load_id }}{% endif %}
