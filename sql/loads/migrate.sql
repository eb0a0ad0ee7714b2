-- Give the events of format 1 or 2 the columns that older_events.sql shows.
alter table {{ events }} add column if not exists price double;
alter table {{ events }} add column if not exists load_id integer default 1;
alter table {{ events }} alter column load_id drop default
