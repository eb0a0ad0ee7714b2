-- Neighbours, without the rounding that lifts a cosine just over 0 or 1. One row per item and rank.
select item_key, similar_key, rank, least(score, 1) as score
from {{ nearest }} as nearest
where score > 1e-5
