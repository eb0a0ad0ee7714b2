-- The stored neighbours, and the further ones. One row per item and neighbour.
select item_key, similar_key, rank, score, together, false as is_further from {{ tables.similar }} as nearest
union all
select item_key, similar_key, rank, score, together, true from {{ tables.further }} as further
