-- The user whose stored factors fit each history, or null if the build never saw it. One row per user.
select fingerprints.user_key, histories.user_key as stored_key
from {{ fingerprints }} as fingerprints
left join {{ histories }} as histories on histories.fingerprint = fingerprints.fingerprint
