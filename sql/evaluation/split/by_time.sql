-- One cut for everyone. One row per event, with part 1 from the cut on.
select
    moments.*,
    case when moment >= {{ cut }} then 1 else 0 end as part
from {{ moments }} as moments
