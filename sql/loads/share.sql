{% set key = commas(identity) %}
-- Note the stored events that this load has too. The table has one row per event, however many loads have it.
-- Equal events are numbered: a source that has a row twice holds the first two.
merge into {{ shared }} as shared
using (
    select {{ key }}, row_number() over (partition by {{ key }}) as nth, [{{ load_id }}] as load_ids
    from {{ rows }}
    where hash({{ key }}) in (select hash({{ key }}) from {{ nearby }} where load_id < {{ load_id }})
) as held
on shared.nth = held.nth{% for column in identity %} and shared.{{ column }} is not distinct from held.{{ column }}{% endfor %}

when matched then update set load_ids = shared.load_ids || held.load_ids
when not matched then insert by name
