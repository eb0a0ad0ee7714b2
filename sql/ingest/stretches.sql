-- One row per stretch of a file that has given baskets their ids.
select distinct left(basket_id, 10) from {{ rows }} where basket_id like '__________-%'
