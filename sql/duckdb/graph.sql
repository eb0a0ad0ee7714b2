-- The whole of a product, to cut in several ways. One row per pair with a positive total.
with {% include 'operators/product.sql' +%}

select * from totals where score > 0
