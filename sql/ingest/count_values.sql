-- One row: how many values each column has.
select count(columns(*)) from {{ relation }}
