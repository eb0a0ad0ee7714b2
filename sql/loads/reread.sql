-- Formats 1 and 2 stored each line as it was written. Read those as an export is read now, so that an overlap adds nothing.
-- A word such as NULL becomes no id, but only on a line that this export has too, since nothing can undo that.
{% for column, other in (('basket_id', 'user_id'), ('user_id', 'basket_id')) if no_ids.get(column) %}
update {{ events }} as stored
set {{ column | identifier }} = null
where load_id = {{ load_id }}
    and {{ column | identifier }} in ({{ commas(no_ids[column]) }})
    and exists (
        select 1
        from {{ rows }} as line
        where line.{{ other | identifier }} = stored.{{ other | identifier }}
            and line.item_id = stored.item_id
            and coalesce(stored.timestamp = line.timestamp, stored.timestamp is null)
    );
{% endfor %}

-- An order's later lines get the user and the time of its first.
update {{ events }} as stored
set user_id = line.user_id, timestamp = line.timestamp
from {{ rows }} as line
where stored.load_id = {{ load_id }}
    and stored.user_id is null
    and stored.basket_id = line.basket_id
    and stored.item_id = line.item_id
    and coalesce(stored.timestamp = line.timestamp, stored.timestamp is null)
    and exists (
        select 1
        from {{ events }} as first_line
        where first_line.load_id = {{ load_id }}
            and first_line.basket_id = line.basket_id
            and first_line.user_id is not distinct from line.user_id
            and first_line.timestamp is not distinct from line.timestamp
    )
    -- The export still has it as a guest's.
    and not exists (
        select 1
        from {{ rows }} as guest
        where guest.user_id is null
            and guest.basket_id = stored.basket_id
            and guest.item_id = stored.item_id
            and guest.timestamp is not distinct from stored.timestamp
    )
