{% from 'macros/forgotten.sql' import in_their_basket, is_forgotten %}
-- A line that was given a forgotten user, or has no user and is in their basket, is theirs too.
update {{ parsed }} as line
set problem = 'forgotten user'
where {{ is_forgotten(forgotten, 'user_id') }}
    or (user_id is null and {{ in_their_basket(parsed, 'line', is_forgotten(forgotten, 'user_id')) }})
