{% from 'macros/text.sql' import ancestor, count_to, depth_of, each_of, folded, is_unspaced, levels, tags, words %}
-- Split text into words, lists into tags, and paths into their ancestors. One row per mention of a term.
with words as (
    select item_key, property, {{ each_of(words('cell')) }} as word
    from {{ cells }} as cells
    where kind = 'text'
),

-- Where a script has no spaces, each pair of neighbouring characters stands for a word.
runs as (
    select item_key, property, word, {{ count_to('greatest(length(word) - 1, 1)') }} as place
    from words
    where {{ is_unspaced('word') }}
),

tags as (
    select item_key, property, {{ each_of(tags('cell')) }} as tag
    from {{ cells }} as cells
    where kind = 'tags'
    union all
    select item_key, property, cell
    from {{ cells }} as cells
    where kind = 'tag_table'
),

paths as (
    select item_key, property, {{ levels('path') }} as levels
    from (
        select item_key, property, {{ each_of(tags('cell', commas=false)) }} as path
        from {{ cells }} as cells
        where kind = 'paths'
    ) as listed
),

ancestors as (
    select item_key, property, levels, {{ count_to(depth_of('levels')) }} as depth
    from paths
),

written as (
    select item_key, property, true as is_word, word as term from words where length(word) > 1 and not {{ is_unspaced('word') }}
    union all
    select item_key, property, true, substr(word, cast(place as integer), 2) from runs
    union all
    -- The brackets and quotes are those of a list that was saved as text: ['a', 'b'].
    select item_key, property, false, trim(both {{ ' []"\'' | literal }} from tag) from tags
    union all
    select item_key, property, false, {{ ancestor('levels', 'depth') }} from ancestors
)

select
    item_key,
    property,
    is_word,
    {{ folded('term') }} as term
from written
where term <> ''
