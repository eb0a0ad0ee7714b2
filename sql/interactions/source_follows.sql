-- Your table of links. One row per user and user they follow.
select
    {{ columns.user | identifier }} as user_id,
    {{ columns.followed | identifier }} as followed_id,
    cast({{ 'max(' ~ columns.weight | identifier ~ ')' if 'weight' in columns else 1 }} as {{ double }}) as weight
from {{ relation }} as source
where {{ columns.user | identifier }} is not null and {{ columns.followed | identifier }} is not null
group by {{ columns.user | identifier }}, {{ columns.followed | identifier }}
