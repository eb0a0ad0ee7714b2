-- A relation's rows, with its columns named by position.
select * from {{ relation }} as source({% for position in range(width) %}{{ ', ' if position else '' }}c{{ position }}{% endfor %})
