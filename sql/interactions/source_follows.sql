-- Your table of links. One row per user and user they follow.
select
    {{ columns.user | identifier }} as user_id,
    {{ columns.followed | identifier }} as followed_id,
    cast({% if 'weight' in columns %}max({{ columns.weight | identifier }}){% else %}1{% endif %} as {{ double }}) as weight
from {{ relation }} as sqlrec_input
where {{ columns.user | identifier }} is not null and {{ columns.followed | identifier }} is not null
group by {{ columns.user | identifier }}, {{ columns.followed | identifier }}
