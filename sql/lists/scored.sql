-- The rows that a model gave. Pins and popular items that fill a list score 0. One row per user and item.
select user_key, item_key from {{ lists }} as lists where score <> 0
