-- N in support and lift: how many users, or baskets, have anything at all. One row.
{% if users %}
select count(*) as total from {{ users }} as users where events > 0
{% else %}
select count(distinct {{ key }}) as total from {{ interactions }} as interactions
{% endif %}
