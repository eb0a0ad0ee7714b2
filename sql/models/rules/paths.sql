-- The itemsets that can lead to a left side, each as a shorter one and one more item. One row per itemset.
select set_key, parent_key, item_key, size
from {{ itemsets }} as itemsets
where size between 2 and {{ longest }}
