-- The text that describes each item, and a hash that changes with it or with the model. One row per item that has any.
with described as (
    select
        item_id,
        concat_ws(
            '. '
{% for column in columns %}
            , nullif(trim(regexp_replace(cast({{ column | identifier }} as varchar), '(<[^>]*>|\s)+', ' ', 'g')), '')
{% endfor %}
        ) as text
    from {{ catalog }} as catalog
    where item_id is not null
)

select item_id, text, md5({{ model }} || ' ' || text) as text_hash
from described
where text <> ''
