-- One row if the rules allow the item, and none if they do not.
select item_key from {{ target }} as target where is_allowed
