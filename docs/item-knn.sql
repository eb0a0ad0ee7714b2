-- Recommendations from the model item-knn, written by `sqlrec compile --dialect duckdb`.
-- It replaces the rows of recommendations, similar_items, in one transaction. The settings are:
--   similarity = "cosine", neighborhood = "top-k", aggregation = "sum", k = 100, min_count = 1, shrink = 0.0,
--   n = 10, hide = "target", repeats = false, publish_min_users = 3
begin;
create schema if not exists "sqlrec";

select error('The table ' || table_name || ' was not made by sqlrec, so it is left alone. Compile with another --schema.')
from duckdb_tables()
where database_name = current_database() and lower(schema_name) = lower('sqlrec')
    and lower(table_name) in ('recommendations', 'similar_items') and comment is distinct from 'Made by sqlrec';

-- 1. Your table under the names that the later steps use. Ids keep their types. One row per event.
create temporary view sqlrec_source as
select
    "user_id" as user_id,
    "item_id" as item_id,
    cast(null as timestamp) as timestamp,
    cast(null as varchar) as event,
    cast(null as double) as rating,
    cast(null as double) as quantity,
    cast(null as varchar) as basket_id,
    cast(null as double) as price,
    cast(null as integer) as load_id
from "events" as sqlrec_input
where "item_id" is not null;

-- 2. Number the users in the order of their ids. One row per user.
create temporary table sqlrec_users as
select
    cast(row_number() over (order by cast(user_id as varchar)) as integer) as user_key,
    user_id,
    cast(count(*) as integer) as events
from sqlrec_source as mentions
where user_id is not null
group by user_id;

-- 3. Number the items in the order of their ids, until their users are counted. One row per item.
create temporary table sqlrec_draft_items as
select
    cast(row_number() over (order by cast(item_id as varchar)) as integer) as item_key,
    item_id,
    false as in_catalog
from sqlrec_source as mentions
group by item_id;

-- 4. The users with more items than a person would have (max_history), such as crawlers. One row per user.
create temporary table sqlrec_heavy_users as
select users.user_key, users.user_id, count(distinct events.item_id) as items
from sqlrec_users as users
join sqlrec_source as events on events.user_id = users.user_id
where users.events > 10000
group by users.user_key, users.user_id
having count(distinct events.item_id) > 10000;

-- 5. Who had what, with keys in the place of ids. One row per user and item.
create temporary table sqlrec_draft_pairs as
select distinct users.user_key, items.item_key
from sqlrec_source as events
join sqlrec_users as users on users.user_id = events.user_id
join sqlrec_draft_items as items on items.item_id = events.item_id;

-- 6. Number the items from the most used, then by id: the order in which ties are broken. One row per item.
create temporary table sqlrec_items as
select
    cast(row_number() over (order by coalesce(counted.users, 0) desc, draft.item_key) as integer) as item_key,
    draft.item_id,
    cast(coalesce(counted.users, 0) as integer) as users,
    cast(coalesce(counted.popularity, 0) as double) as popularity,
    draft.in_catalog,
    draft.item_key as draft_key
from sqlrec_draft_items as draft
left join (
    select item_key, count(*) as users, count(*) as popularity
    from sqlrec_draft_pairs as pairs
    where not exists (select 1 from sqlrec_heavy_users as heavy where heavy.user_key = pairs.user_key)
    group by item_key
) as counted on counted.item_key = draft.item_key;

-- 7. The same pairs under the final item keys. One row per user and item.
create temporary table sqlrec_pairs as
select pairs.user_key, items.item_key
from sqlrec_draft_pairs as pairs
join sqlrec_items as items on items.draft_key = pairs.item_key;

-- 8. Every pair that a user has. One row per user and item.
create temporary view sqlrec_seen as
select user_key, item_key, true as is_target,
    1.0e0 as weight, cast(null as double) as rating, cast(null as double) as time, true as liked
from sqlrec_pairs as pairs;

-- 9. The pairs that models learn from. One row per user and item.
create temporary view sqlrec_interactions as
select user_key, item_key, true as is_target,
    1.0e0 as weight, cast(null as double) as rating, cast(null as double) as time, true as liked
from sqlrec_pairs as pairs
where not exists (select 1 from sqlrec_heavy_users as heavy where heavy.user_key = pairs.user_key);

-- 10. N in support and lift: how many users, or baskets, have anything at all. One row.
create temporary table sqlrec_population as
select count(distinct user_key) as total from sqlrec_interactions as interactions;

-- 11. The size of each item_key, and the two parts of what its similarities are divided by. One row each.
create temporary table sqlrec_item_knn__sizes as
with sized as (
    select item_key as node_key, cast(count(*) as double) as size
    from sqlrec_interactions as links
    group by item_key
)

select node_key, size, 0.0e0 as as_row, sqrt(size) as as_col
from sized;

-- 12. Add up what each pair shares, and keep the most similar. One row per item_key and rank.
create temporary table sqlrec_item_knn__nearest as
with totals as (
    select
        left_side.item_key, right_side.item_key as similar_key,
        cast(count(*) as double) as score
    from sqlrec_interactions as left_side
    join sqlrec_interactions as right_side on right_side.user_key = left_side.user_key
    group by left_side.item_key, right_side.item_key
),

eligible as (
    select
        candidates.item_key, candidates.similar_key, candidates.score,
        candidates.score / (row_divisors.as_row + col_divisors.as_col) as rank_score
    from totals as candidates
    join sqlrec_item_knn__sizes as row_divisors on row_divisors.node_key = candidates.item_key
    join sqlrec_item_knn__sizes as col_divisors on col_divisors.node_key = candidates.similar_key
    where candidates.item_key <> candidates.similar_key
),

-- Splitting by 2^27 + 1 rounds to 26 binary digits, so that equal scores tie. The smaller key wins a tie.
ranked as (
    select *, row_number() over (partition by item_key order by (rank_score * 134217729 - (rank_score * 134217729 - rank_score)) desc, similar_key) as rank
    from eligible
)

select item_key, similar_key, cast(rank as integer) as rank, score
from ranked
where rank <= 100;

-- 13. The similarity of each neighbour that was kept. One row per node and rank.
create temporary table sqlrec_item_knn__neighbors as
select
    nearest.item_key, nearest.similar_key, cast(nearest.rank as integer) as rank,
    cast(nearest.score as integer) as together,
    cast(nearest.score as double) / (sqrt(from_node.size) * sqrt(to_node.size)) as score
from sqlrec_item_knn__nearest as nearest
join sqlrec_item_knn__sizes as from_node on from_node.node_key = nearest.item_key
join sqlrec_item_knn__sizes as to_node on to_node.node_key = nearest.similar_key;

-- 14. The size of the largest weight, which sets the grid that sums are rounded to. One row.
create temporary table sqlrec_item_knn__scale as
select cast(coalesce(max(abs(score)), 1) as double) as largest
from sqlrec_item_knn__neighbors as weights where rank = 1;

-- 15. Score what each user's history points to, and keep the best items. One row per user and rank.
create temporary table sqlrec_item_knn__ranked as
with totals as (
    select
        left_side.user_key, right_side.similar_key as item_key,
        -- Adding and taking off 2^16 times the largest term rounds to a grid, where any order gives one sum.
        sum(((cast(right_side.score as double) + 65536 * scale.largest) - 65536 * scale.largest)) as score
    from sqlrec_seen as left_side
    cross join sqlrec_item_knn__scale as scale
    join sqlrec_item_knn__neighbors as right_side on right_side.item_key = left_side.item_key
    group by left_side.user_key, right_side.similar_key
),

eligible as (
    select
        candidates.user_key, candidates.item_key,
        candidates.score as rank_score
    from totals as candidates
    where candidates.score > 0
        and not exists (
            select 1 from sqlrec_seen as skipped
            where skipped.user_key = candidates.user_key and skipped.item_key = candidates.item_key
        )
),

-- Splitting by 2^27 + 1 rounds to 26 binary digits, so that equal scores tie. The smaller key wins a tie.
ranked as (
    select *, row_number() over (partition by user_key order by (rank_score * 134217729 - (rank_score * 134217729 - rank_score)) desc, item_key) as rank
    from eligible
)

select user_key, item_key, cast(rank as integer) as rank, (rank_score * 134217729 - (rank_score * 134217729 - rank_score)) as score
from ranked
where rank <= 10;

-- 16. The users, or items, whose lists are not full. One row for each.
create temporary table sqlrec_item_knn__short_lists as
select users.user_key
from sqlrec_users as users
where not exists (select 1 from sqlrec_item_knn__ranked as ranked where ranked.user_key = users.user_key and ranked.rank = 10);

-- 17. [fallback] How far down the popular items each user may have to look: 2^level, past those that they must skip.
-- One row per user. The margin of 1e-9 keeps a rounding error from cutting a level off.
create temporary table sqlrec_item_knn__fallback__depths as
select users.user_key, cast(ceil(ln(cast(10 + count(skipped.item_key) as double)) / ln(2.0e0) + 1e-9) as integer) as level
from sqlrec_item_knn__short_lists as users
left join sqlrec_seen as skipped on skipped.user_key = users.user_key
group by users.user_key;

-- 18. [fallback] The 2^level most popular items that a list may hold. One row per level and item.
create temporary table sqlrec_item_knn__fallback__leaders as
with placed as (
    select
        -- An item with no users yet scores just above 0.
        items.item_key, greatest(items.popularity, 1e-9) as popularity,
        row_number() over (order by (greatest(items.popularity, 1e-9) * 134217729 - (greatest(items.popularity, 1e-9) * 134217729 - greatest(items.popularity, 1e-9))) desc, items.item_key) as place
    from sqlrec_items as items
    where items.users > 0 or items.in_catalog
)

select levels.level, placed.item_key, placed.popularity
from (select distinct level from sqlrec_item_knn__fallback__depths as depths) as levels
join placed on placed.place <= pow(2, levels.level);

-- 19. [fallback] Offer each user the most popular items that they may have. One row per user_key and rank.
create temporary table sqlrec_item_knn__fallback__ranked as
with totals as (
    select
        left_side.user_key, right_side.item_key,
        max(cast(right_side.popularity as double)) as score
    from sqlrec_item_knn__fallback__depths as left_side
    join sqlrec_item_knn__fallback__leaders as right_side on right_side.level = left_side.level
    group by left_side.user_key, right_side.item_key
),

eligible as (
    select
        candidates.user_key, candidates.item_key,
        candidates.score as rank_score
    from totals as candidates
    where candidates.score > 0
        and not exists (
            select 1 from sqlrec_seen as skipped
            where skipped.user_key = candidates.user_key and skipped.item_key = candidates.item_key
        )
),

-- Splitting by 2^27 + 1 rounds to 26 binary digits, so that equal scores tie. The smaller key wins a tie.
ranked as (
    select *, row_number() over (partition by user_key order by (rank_score * 134217729 - (rank_score * 134217729 - rank_score)) desc, item_key) as rank
    from eligible
)

select user_key, item_key, cast(rank as integer) as rank, (rank_score * 134217729 - (rank_score * 134217729 - rank_score)) as score
from ranked
where rank <= 10;

-- 20. Popular items after the end of each short list. One row per user and rank.
create temporary table sqlrec_item_knn__fills as
with merged as (
    select ranked.user_key, ranked.item_key, ranked.rank as position
    from sqlrec_item_knn__ranked as ranked
    join sqlrec_item_knn__short_lists as short on short.user_key = ranked.user_key
    union all
    select user_key, item_key, 10 + rank from sqlrec_item_knn__fallback__ranked as popular
),

numbered as (
    select user_key, item_key, min(position) as earliest, row_number() over (partition by user_key order by min(position)) as rank
    from merged
    group by user_key, item_key
)

select user_key, item_key, cast(rank as integer) as rank
from numbered
where rank <= 10 and earliest > 10;

-- Result: Each user's list. One row per user and rank.
create or replace table "sqlrec"."recommendations" as
select
    cast('item-knn' as varchar) as model,
    users.user_id, lists.rank, items.item_id, lists.score, lists.source,
    cast(null as varchar) as arm, cast(null as varchar) as reason
from (
-- A model's rows and the popular items that fill them up, which score 0. One row per user and rank.
select user_key, item_key, rank, score, cast('item-knn' as varchar) as source
from sqlrec_item_knn__ranked as ranked
union all
select user_key, item_key, rank, 0.0e0, 'popular'
from sqlrec_item_knn__fills as fills
) as lists
join sqlrec_users as users on users.user_key = lists.user_key
join sqlrec_items as items on items.item_key = lists.item_key;
comment on table "sqlrec"."recommendations" is 'Made by sqlrec';

-- Result: Each item's nearest neighbours among those that a list may hold. One row per item and rank.
create or replace table "sqlrec"."similar_items" as
select
    cast('item-knn' as varchar) as model, pairs.item_id,
    pairs.rank,
    similar_item.item_id as similar_id, pairs.score,
    pairs.together,
    cast(pairs.together as double) / (population.total) as support,
    pairs.together / (cast(nullif(pairs.users, 0) as double)) as confidence,
    population.total * cast(pairs.together as double) / (cast(nullif(pairs.users, 0) as double) * nullif(similar_item.users, 0)) as lift,
    pairs.together / (cast(nullif(pairs.users, 0) as double) + nullif(similar_item.users, 0) - pairs.together) as jaccard,
    pairs.together / (sqrt(cast(nullif(pairs.users, 0) as double)) * sqrt(nullif(similar_item.users, 0))) as cosine,
    cast('item-knn' as varchar) as source
from (
    select
        items.item_id, items.users, similar_pairs.similar_key, similar_pairs.together,
        similar_pairs.score, similar_pairs.rank
    from sqlrec_item_knn__neighbors as similar_pairs
    join sqlrec_items as items on items.item_key = similar_pairs.item_key
) as pairs
join sqlrec_items as similar_item on similar_item.item_key = pairs.similar_key
cross join sqlrec_population as population;
comment on table "sqlrec"."similar_items" is 'Made by sqlrec';

-- Tidy up.
drop table sqlrec_item_knn__fills;
drop table sqlrec_item_knn__fallback__ranked;
drop table sqlrec_item_knn__fallback__leaders;
drop table sqlrec_item_knn__fallback__depths;
drop table sqlrec_item_knn__short_lists;
drop table sqlrec_item_knn__ranked;
drop table sqlrec_item_knn__scale;
drop table sqlrec_item_knn__neighbors;
drop table sqlrec_item_knn__nearest;
drop table sqlrec_item_knn__sizes;
drop table sqlrec_population;
drop view sqlrec_interactions;
drop view sqlrec_seen;
drop table sqlrec_pairs;
drop table sqlrec_items;
drop table sqlrec_draft_pairs;
drop table sqlrec_heavy_users;
drop table sqlrec_draft_items;
drop table sqlrec_users;
drop view sqlrec_source;
commit;
