-- The neighbours that fill lists which the rules leave short. They rank after every stored one.
-- One row per item and neighbour.
select item_key, similar_key, 1000000 + rank as rank, score, together
from {{ lists }} as lists
where source = 'cooccurrence'
