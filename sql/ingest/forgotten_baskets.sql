-- A line with no user in a forgotten user's basket is theirs too.
update {{ parsed }}
set problem = 'forgotten user'
where user_id is null
    and basket_id in (select basket_id from {{ parsed }} where problem = 'forgotten user')
