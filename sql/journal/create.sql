-- What servers have been told or have shown, until a load or a build takes it in.
-- A position rises with every row, and is about the microseconds since 1970 when the row arrived.
create table if not exists {{ tables.head }} (
    one integer primary key,
    name {{ text }} not null,
    position bigint not null,
    -- The position of the last row of each table that changes an answer.
    events bigint not null,
    stock bigint not null,
    -- Rises with each `forget`.
    erasures bigint not null,
    keep_days {{ double }} not null
);

insert into {{ tables.head }} values (1, {{ name }}, 0, 0, 0, 0, {{ keep_days }})
on conflict (one) do update set keep_days = excluded.keep_days;

{% for kind, columns in kinds | items %}
create table if not exists {{ tables[kind] }} (
    position {{ 'integer' if dialect == 'sqlite' else 'bigint' }} primary key{% for name, type in columns | items %},
    {{ name | identifier }} {{ {'text': text, 'number': double, 'whole': 'integer'}[type] }}{% endfor %}

);

{% endfor %}
create unique index if not exists sqlrec_journal_event_ids on {{ tables.events }} (event_id) where event_id is not null;
create index if not exists sqlrec_journal_users on {{ tables.events }} (user_id, position)
