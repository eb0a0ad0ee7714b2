{% from 'macros/forgotten.sql' import is_forgotten %}
-- The posted events up to a load that an export's rows now stand for. One row per event.
select *, cast({% if untimed_loads %}load_id in ({{ commas(untimed_loads) }}){% else %}false{% endif %} as integer) as is_untimed
from {{ aside }} as posted
where load_id <= {{ last_load }}
{% if forgotten %}
    -- `forget` refits before it deletes.
    and ({{ is_forgotten(forgotten, 'user_id') }}) is not true
{% endif %}
