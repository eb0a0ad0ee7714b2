-- One of {{ parts }} shares of X'X, up to its diagonal. One row per pair of items that share a user.
select ours.item_key, theirs.item_key as similar_key, sum(ours.weight * theirs.weight) as weight
from {{ entries }} as ours
join {{ entries }} as theirs on theirs.user_key = ours.user_key and theirs.item_key <= ours.item_key
where mod(ours.item_key, {{ parts }}) = {{ part }}
group by ours.item_key, theirs.item_key
