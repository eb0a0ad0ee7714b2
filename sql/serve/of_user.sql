-- One user's rows of a table that the build made.
select * from {{ relation }} as built where user_key = {{ user_key }}
