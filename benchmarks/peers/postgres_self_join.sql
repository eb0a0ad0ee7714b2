-- Cosine neighbours and each user's top 10, the obvious way, with the memory that sqlrec gives itself.
set work_mem = '128MB';
set jit = off;
create schema obvious;
set search_path = obvious;

-- Not temporary, so that parallel workers may read them.
create unlogged table seen as
select distinct user_id, item_id from analytics.events;

create unlogged table counts as
select item_id, cast(count(*) as double precision) as users from seen group by item_id;

analyze seen, counts;

create table obvious.similar_items as
with pairs as (
    select seen.item_id, other.item_id as similar_id, count(*) as together
    from seen
    join seen as other on other.user_id = seen.user_id and other.item_id <> seen.item_id
    group by seen.item_id, other.item_id
),
ranked as (
    select
        pairs.*,
        together / sqrt(counts.users * other.users) as score,
        row_number() over (
            partition by pairs.item_id
            order by together * together / other.users desc, other.users desc, similar_id collate "C"
        ) as rank
    from pairs
    join counts on counts.item_id = pairs.item_id
    join counts as other on other.item_id = pairs.similar_id
)
select * from ranked where rank <= 100;

create index on obvious.similar_items (item_id);
analyze obvious.similar_items;

create table obvious.recommendations as
with scores as (
    select seen.user_id, neighbors.similar_id as item_id, sum(neighbors.score) as score
    from seen
    join obvious.similar_items as neighbors on neighbors.item_id = seen.item_id
    group by seen.user_id, neighbors.similar_id
),
ranked as (
    select scores.*, row_number() over (partition by user_id order by score desc, item_id) as rank
    from scores
    where not exists (select 1 from seen where seen.user_id = scores.user_id and seen.item_id = scores.item_id)
)
select * from ranked where rank <= 10;

create index on obvious.recommendations (user_id);
