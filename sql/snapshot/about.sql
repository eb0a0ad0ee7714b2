-- Marks a published copy. One row: where its database is, as seen from the copy.
select {{ origin }} as origin, {{ min_users }} as min_users
