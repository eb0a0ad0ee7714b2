-- The rows of a source that are not stored yet. If it has a row three times and two are stored, one is new.
{% set names = columns | join(', ') %}
{% if not stored %}
select {{ names }} from {{ rows }}
{% else %}
with comparable as (
    {% if not span or span.some_untimed %}
    select {{ names }}
    from {{ stored }}
    where
        {% if span %}
        timestamp is null and
        hash(user_id, item_id, basket_id) in (select hash(user_id, item_id, basket_id) from {{ rows }})
        {% else %}
        item_id in (select item_id from {{ rows }})
        {% endif %}
    {% endif %}
    {% if span and span.some_untimed %}
    union all
    {% endif %}
    {% if span %}
    -- DuckDB knows the range of times in each block of rows, so for one day it reads only that day's blocks.
    select {{ names }}
    from {{ stored }}
    where timestamp between {{ span.earliest }} and {{ span.latest }}
        and timestamp in (select timestamp from {{ rows }})
    {% endif %}
)

select {{ names }} from {{ rows }}
except all
select {{ names }} from comparable
{% if span %}
order by timestamp, basket_id
{% endif %}
{% endif %}
