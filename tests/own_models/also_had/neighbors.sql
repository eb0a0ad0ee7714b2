-- People who had this item also had that one, allowing for how popular it is.
select
    this.item_key,
    that.item_key as similar_key,
    count(*) / sqrt(items.users) as score
from {{ interactions }} as this
join {{ interactions }} as that on that.user_key = this.user_key
join {{ items }} as items on items.item_key = that.item_key
group by this.item_key, that.item_key, items.users
