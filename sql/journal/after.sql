-- The rows that came after a position.
select * from {{ table }} as journal where position > {{ position }}
{% if limit is defined %}
order by position
limit {{ limit }}
{% endif %}
