-- The lists in the order of their users, in which one of them is quickest to look up. One row per user and rank.
select * from {{ lists }} as lists
order by user_key, rank
