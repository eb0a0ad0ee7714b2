-- Move all the events that were set aside back into `events`, less those whose load has been taken back.
insert into {{ events }} by name
select * from {{ aside }} where load_id in (select load_id from {{ loads }});

delete from {{ aside }}
