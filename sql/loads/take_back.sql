{% set key = commas(identity) %}
-- Remove a load's events. One that a later load had too becomes the first such load's.
{% for heir in heirs %}
update {{ events }}
set load_id = {{ heir.load_id }}
where load_id = {{ load_id }}
{% if heir.holds_span %}
    and timestamp {% if heir.first_time %}between {{ heir.first_time }} and {{ heir.last_time }}{% else %}is null{% endif %};
{% else %}
    and rowid in (
        select position
        from (
            select
                rowid as position,
                {{ key }},
                -- Equal events that have already found another load count first.
                row_number() over (
                    partition by {{ key }} order by if(load_id = {{ load_id }}, {{ heir.load_id }} + 0.5, load_id), rowid
                ) as nth
            from {{ events }}
            where hash({{ key }}) in (select hash({{ key }}) from {{ shared }} where {{ heir.load_id }} in load_ids)
        ) as stored
        semi join {{ shared }} as shared
            on {{ heir.load_id }} in shared.load_ids and shared.nth = stored.nth
            {% for column in identity %}
            and shared.{{ column }} is not distinct from stored.{{ column }}
            {% endfor %}
    );
{% endif %}

update {{ loads }}
set loaded = owned.events, already_there = already_there + loaded - owned.events
from (select count(*) as events from {{ events }} where load_id = {{ heir.load_id }}) as owned
where load_id = {{ heir.load_id }};
{% endfor %}

delete from {{ loads }} where load_id in ({{ commas(gone) }});
{% if shared %}
delete from {{ shared }} where not list_has_any(load_ids, (select coalesce(list(load_id), []) from {{ loads }}));
{% endif %}
delete from {{ events }} where load_id in ({{ commas(gone) }})
