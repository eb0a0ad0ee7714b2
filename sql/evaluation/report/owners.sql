-- Whose items these are. One row per user or cart.
select distinct user_key, user_id
from {{ lines }} as lines
