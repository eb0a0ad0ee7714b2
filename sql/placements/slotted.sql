{% set row, col = top_k.row, top_k.col %}
-- Move the new items to their slots. One row per list and rank.
with numbered as (
    select
        lists.*,
        row_number() over (partition by {{ row }}, source = 'new' order by rank) as place
    from {{ lists }} as lists
),

-- The second new item, in slot 7, follows five others. A slot with no new item goes to the others.
spaced as (
    select
        numbered.*,
        case
            when source <> 'new' then place
{% for slot in slots %}
            when place = {{ loop.index }} then {{ slot - loop.index }} + 0.5
{% endfor %}
        end as spot
    from numbered
)

select
    {{ row }},
    {{ col }},
    cast(row_number() over (partition by {{ row }} order by spot, place) as integer) as rank,
    score,
    source
from spaced
