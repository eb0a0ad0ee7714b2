{% set sql_types = {'text': text, 'number': double, 'integer': 'bigint', 'boolean': 'boolean', 'date': 'date'} %}
-- The items that pass a placement's filter. One row per list and item.
select sqlrec_owners.{{ key }} as segment, sqlrec_candidates.item_key
from {{ owners }} as sqlrec_owners
{% if users %}
left join {{ users }} as users on cast(users.user_id as {{ text }}) = sqlrec_owners.user_id
{% endif %}
{% if viewed %}
left join {{ described }} as viewed on cast(viewed.item_id as {{ text }}) = sqlrec_owners.viewed_id
{% endif %}
{% if arguments %}
cross join (
    select
{% for name, type in types | items %}
        cast(arguments.{{ name | identifier }} as {{ sql_types[type] }}) as {{ name | identifier }}{{ '' if loop.last else ',' }}
{% endfor %}
    from {{ arguments }} as arguments
) as params
{% endif %}
-- In a subquery, a bare `price` is the candidate's, although the viewed item has a price too.
{% if dialect in ['duckdb', 'postgres'] %}
cross join lateral (
    select distinct items.sqlrec_key as item_key
    from {{ described }} as items
    where ({{ condition }}
    )
) as sqlrec_candidates
{% else %}
{# The same rows, more slowly: every pair is spelled out before it is tested. #}
cross join (select item_key from {{ items }} as known) as sqlrec_candidates
where exists (
    select 1
    from {{ described }} as items
    where items.sqlrec_key = sqlrec_candidates.item_key
        and ({{ condition }}
        )
)
{% endif %}
