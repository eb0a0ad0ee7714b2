-- One row: how many items are new, or differ from what is stored.
with changed as (
    select * from {{ merged }}
    except
    select
        {% for column in columns %}
        cast({{ column.name | identifier if column.stored else 'null' }} as {{ column.type }}),
        {% endfor %}
    from {{ stored }}
)

select count(*) as total from changed
