{% macro plain(is_plain) %}{{ ' using compression uncompressed' if is_plain else '' }}{% endmacro %}
-- An empty `events` that is quick to fill. Compressing short ids would take a third of a load's time, to halve
-- the file. A number that is the same on every row takes no room, but trying to compress it would take time.
create or replace table {{ table }} (
    user_id varchar{{ plain(short_ids) }},
    item_id varchar{{ plain(short_ids) }},
    timestamp timestamp{{ plain('time' not in roles) }},
    event varchar,
    rating double{{ plain('rating' not in roles) }},
    quantity double{{ plain('quantity' not in roles) }},
    basket_id varchar,
    price double{{ plain('price' not in roles) }},
    load_id integer{{ plain(true) }}
);
comment on table {{ table }} is {{ mark }}
