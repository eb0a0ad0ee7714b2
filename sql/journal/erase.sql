-- Erase some users, with the guest lines of their baskets, and tell the servers.
update {{ tables.head }} set erasures = erasures + 1;

delete from {{ tables.events }}
where user_id in ({{ commas(users) }})
    or (user_id is null and basket_id in (
        select basket_id from {{ tables.events }} where user_id in ({{ commas(users) }})
    ));

delete from {{ tables.shown }} where user_id in ({{ commas(users) }})
