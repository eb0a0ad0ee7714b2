-- The events up to the end of a horizon. Later ones are neither learned from nor tested on. One row per event.
select moments.*
from {{ moments }} as moments
where moment is null or moment < {{ end }}
