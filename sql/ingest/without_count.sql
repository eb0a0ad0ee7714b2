-- One row per pair of users, as it is stored.
select * exclude (rows_used) from {{ merged }}
