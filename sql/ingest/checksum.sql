-- One row: a checksum of some rows that does not depend on their order.
select sum(hash(hash({{ commas(columns) }}))) as checksum from {{ rows }}
