-- Remove a load's events. Those that a later load brought too become that load's.
{% for heir in heirs %}
update {{ events }}
set load_id = {{ heir.load_id }}
where load_id = {{ load_id }}
    and timestamp {% if heir.first_time %}between {{ heir.first_time }} and {{ heir.last_time }}{% else %}is null{% endif %};

update {{ loads }}
set loaded = owned.events, already_there = already_there + loaded - owned.events
from (select count(*) as events from {{ events }} where load_id = {{ heir.load_id }}) as owned
where load_id = {{ heir.load_id }};
{% endfor %}

delete from {{ loads }} where load_id = {{ load_id }};
delete from {{ events }} where load_id = {{ load_id }}
