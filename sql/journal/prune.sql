-- Drop what the database has taken in. An event stays until it has expired too, so that a retry is recognised.
delete from {{ tables.events }} where position <= {{ [absorbed, expired] | min }};
delete from {{ tables.stock }} where position <= {{ [absorbed, expired] | min }};
delete from {{ tables.shown }} where position <= {{ [absorbed, expired] | max }}
