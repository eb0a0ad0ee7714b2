-- Each item's vector, whether new or kept. One row per item.
with known as (
{% if new %}
    select text_hash, cast(vector as float[]) as vector
    from {{ new }} as new_vectors
{% endif %}
{% if new and stored %}
    union all
{% endif %}
{% if stored %}
    select text_hash, any_value(vector) as vector
    from {{ stored }} as stored
    group by text_hash
{% endif %}
)

select
    texts.item_id,
    known.vector,
    {{ model }} as model,
    cast([{{ commas(columns) }}] as varchar[]) as named_columns,
    texts.text_hash
from {{ texts }} as texts
join known using (text_hash)
