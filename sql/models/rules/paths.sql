-- The itemsets that can lead to a left side, each as a shorter one and one more item. One row per itemset.
select set_key, parent_key, item_key
from {{ itemsets }} as itemsets
where size <= {{ longest }}
