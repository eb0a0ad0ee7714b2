-- The first rows of a source.
select * from {{ source }} limit {{ limit }}
