-- The rows of the model that is served: each user's arm, or else the default.
select *
from {{ table }}
where model = {{ 'coalesce(arm, ' ~ default ~ ')' if by_arm else default }}
