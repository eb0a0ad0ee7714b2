-- The evidence behind each cause, as the build counted it. One row per cause that has any.
-- For an item: the users (or baskets) that have both it and the item in question.
select lines.kind, lines.because_key, count(*) as together
from {{ interactions }} as theirs
join (select distinct kind, because_key from {{ lines }} as lines where kind = 'item') as lines
    on lines.because_key = theirs.item_key
where theirs.user_key in (
    select ours.user_key
    from {{ interactions }} as ours
    join {{ target }} as target on target.item_key = ours.item_key
)
group by lines.kind, lines.because_key
{% if seen %}
union all
-- For another user: the items that they share with the one who is asking.
select lines.kind, lines.because_key, count(*)
from {{ interactions }} as theirs
join (select distinct kind, because_key from {{ lines }} as lines where kind = 'user') as lines
    on lines.because_key = theirs.user_key
join {{ seen }} as seen on seen.item_key = theirs.item_key
group by lines.kind, lines.because_key
{% endif %}
