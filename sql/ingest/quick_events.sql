-- An empty `events` for short ids. Compressing those would take a third of a load's time, to halve the file.
create or replace table {{ table }} (
    user_id varchar using compression uncompressed,
    item_id varchar using compression uncompressed,
    timestamp timestamp,
    event varchar,
    rating double,
    quantity double,
    basket_id varchar
);
comment on table {{ table }} is {{ mark }}
