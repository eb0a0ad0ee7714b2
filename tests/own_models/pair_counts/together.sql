select this.item_key, that.item_key as other_key, count(*) as users
from {{ interactions }} as this
join {{ interactions }} as that on that.user_key = this.user_key
group by this.item_key, that.item_key
having count(*) >= {{ least }};  -- a comment's {{ braces }} and quote mean nothing
