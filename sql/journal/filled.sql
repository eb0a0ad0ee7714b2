-- How many of the events after a position, which is the parameter, have a type, and how many a rating. One row.
select count(event) as event, count(rating) as rating from {{ tables.events }} where position > {{ sign }}1
