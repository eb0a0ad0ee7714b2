-- The catalogue by another of its columns of ids. One row per item that has one.
select
    cast({{ column | identifier }} as varchar) as item_id,
    item_id as other_id,
    * exclude (item_id, {{ column | identifier }})
from {{ items }}
where rowid in (select min(rowid) from {{ items }} where {{ column | identifier }} is not null group by {{ column | identifier }})
