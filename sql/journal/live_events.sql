-- Posted events, with their time in the form that people read. One row per event.
select posted.*, cast({{ from_seconds('seconds') }} as timestamp) as timestamp
from {{ posted }} as posted
