-- One row: whether a basket has this value on some of its lines only.
select exists (
    select 1
    from {{ rows }}
    where {{ column }} is not null and basket_id in (select basket_id from {{ rows }} where {{ column }} is null)
) as found
