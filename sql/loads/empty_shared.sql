-- The columns that share.sql fills, and no rows.
select {{ commas(identity) }}, 0 as nth, [0] as load_ids from {{ events }} limit 0
