-- Whether a user has an event after a position. Those are the parameters. One row.
select exists (select 1 from {{ tables.events }} where user_id = {{ sign }}1 and position > {{ sign }}2)
