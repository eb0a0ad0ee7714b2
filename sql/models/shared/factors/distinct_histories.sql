-- Equal histories have equal factors, so one user stands for them all. One row per distinct history.
select fingerprint, min(user_key) as user_key
from {{ fingerprints }} as fingerprints
group by fingerprint
order by user_key
