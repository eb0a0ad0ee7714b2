{% from 'macros/exact.sql' import on_grid, rounded %}
{% from 'models/content/weight_of.sql' import weight_of %}
-- Each item as a tf-idf vector of length 1. One row per item and term.
with counted as (
    select
        item_key,
        -- A word is the same word in any text column. A tag belongs to its column.
        case when is_word then 0 else property end as vocabulary,
        term,
        -- Fifty people giving one tag must not drown the rest.
        {{ weight_of('property', properties) }} * case when is_word then count(*) else 1 + ln(count(*)) end as frequency
    from {{ mentions }} as mentions
    group by item_key, property, is_word, term
),

frequencies as (
    select item_key, vocabulary, term, sum({{ on_grid('frequency') }}) as frequency
    from counted
    group by item_key, vocabulary, term
),

described as (
    select cast(count(distinct item_key) as {{ double }}) as items
    from frequencies
),

terms as (
    select
        vocabulary,
        term,
        cast(row_number() over (order by count(*) desc, vocabulary, {{ by_bytes('term') }}) as integer) as term_key,
        cast(count(*) as integer) as holders,
        1 + ln((1 + described.items) / (1 + count(*))) as rarity
    from frequencies
    cross join described
    group by vocabulary, term, described.items
    -- A term that most of a large catalogue has says little, and would pair every item with every other.
    having count(*) <= greatest({{ always_kept }}, {{ settings.max_share }} * described.items)
),

weighed as (
    select
        frequencies.item_key,
        terms.term_key,
        terms.holders,
        frequencies.frequency * terms.rarity as weight
    from frequencies
    join terms on terms.vocabulary = frequencies.vocabulary and terms.term = frequencies.term
),

lengths as (
    select item_key, sqrt(sum({{ on_grid('weight * weight', '1024') }})) as length
    from weighed
    group by item_key
)

select
    weighed.item_key,
    weighed.term_key,
    weighed.holders,
    {{ rounded('(weighed.weight / lengths.length)') }} as weight
from weighed
join lengths on lengths.item_key = weighed.item_key
where lengths.length > 0
