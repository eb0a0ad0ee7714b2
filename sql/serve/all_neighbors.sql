-- One item's stored neighbours, then the further ones. One row per neighbour.
select item_key, similar_key, rank, score, together from {{ stored }} as stored_pairs
union all
select item_key, similar_key, rank, score, together from {{ further }} as further
