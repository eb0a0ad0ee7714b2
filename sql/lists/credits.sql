-- The left side of a product, where each inner key is the cause of its own terms. One row per entry.
select entries.*, 0 as kind_key, {{ left.inner_key }} as cause_key
from {{ left.relation }} as entries
