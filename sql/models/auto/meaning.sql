-- Links by the cosine of two vectors. One row per pair.
-- Any two texts of one shop have a fairly high cosine, so a power sets the really close ones apart.
select item_key, similar_key, pow(score, 4) as score
from {{ neighbors }} as neighbors
