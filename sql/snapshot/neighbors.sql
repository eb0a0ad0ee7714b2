-- One item's stored neighbours that pass --where, ranked again. One row per rank.
select * replace (cast(row_number() over (order by rank) as integer) as rank){{ '' if has_source else ', model as source' }}
from {{ pairs }} as pairs
where model = {{ model }} and {{ is_one_of('item_id', [item]) }}
{% if where %}
    and similar_id in (
        select item_id
        from (select distinct similar_id as item_id from {{ pairs }}) as {{ 'known' if catalog else 'items' }}
{% if catalog %}
        left join {{ catalog }} as items using (item_id)
{% endif %}
        where ({{ where }}
        )
    )
{% endif %}
order by pairs.rank
limit {{ n }}
