-- The lists of one pass, each with its segment. One row per list.
select segments.*
from {{ segments }} as segments
join {{ parts }} as parts on parts.segment = segments.segment
where parts.part = {{ part }}
