{% import "ingest/cells.sql" as read %}
{% set group = (roles.get('basket') or roles.get('user') or [none])[0] %}
-- Empty the rows that sum others up, and a footer. "Total" is also a toothpaste, and "Sum" a surname, so those need evidence.
with cells as materialized (
    select
        *,
        regexp_full_match(text, {{ rules.totals }}) and place in ({{ commas(labelled) }}) as is_label,
        coalesce(try_cast(text as double), {{ read.number('text', 'point') }}, {{ read.number('text', 'comma') }}) as figure
    from (
        select
            rowid as position,
            {% if group is none %}null{% else %}c{{ group }}{% endif %} as basket,
            unnest(range({{ width }})) as place,
            nullif(trim(unnest([{% for position in range(width) %}c{{ position }}, {% endfor %}])), '') as text
        from {{ rows }}
    )
    where position in (select rowid from {{ rows }} as source where concat(*columns(*)) <> '')
),

plain as materialized (from cells where position not in (select position from cells where is_label)),

columns as (
    select place, count(*) as height, count(text) as filled, count(figure) as figures, sum(figure) as total, max(figure) as most
    from plain
    group by place
),

baskets as (
    select basket, place, max(position) as last, count(*) as lines, sum(figure) as total from plain group by basket, place
),

suspects as (
    select
        position,
        lower(min(text) filter (where is_label)) as label,
        regexp_full_match(label, {{ rules.footer }}) as is_footer,
        min(place) filter (where is_label) = {{ roles.get('item', [-1])[0] }} as is_item,
        not bool_or(not is_label and regexp_matches(text, '\pL')) as has_only_figures,
        position > (select max(position) from plain) as ends_file,
        bool_or(position > baskets.last) as ends_basket,
        bool_or(abs(figure - baskets.total) < 0.011 and place not in ({{ commas(labelled) }})) as sums_basket,
        max(baskets.lines) as lines,
        bool_and(basket is null) as has_no_basket,
        -- It has a gap or a word where no other row has, or a number new to its column that sums or counts them.
        bool_or(
            (text is null and filled = height and (figures < height or place in ({{ commas(labelled) }})))
            or (is_label and figures = height)
            or (figures > 1 and abs(figure - columns.total) < 0.011 and figure <> columns.most and place not in ({{ commas(labelled) }}))
            -- Among a few rows, someone called Sum may have such an id or rating by chance.
            or (height > if(position in (select position from cells where lower(text) = 'sum'), 9, 1)
                and (abs(figure - columns.total) < 0.011 or figure = height)
                and place <> {{ -1 if group is none else group }}
                and (place, figure) not in (select place, figure from plain where figure is not null))
        ) or bool_or(is_label and place in ({{ commas(roles.get('time', [-1])) }})) as sums_file
    from cells
    left join columns using (place)
    left join baskets using (basket, place)
    where position in (select position from cells where is_label)
    group by position
),

judged as (
    select
        position,
        if(is_footer, ends_file, has_only_figures and label not in ('total', 'totals', 'sum'))
        or (has_only_figures and sums_file and {{ 'ends_file' if group is not none else 'true' }})
        or (is_item and has_only_figures and has_no_basket and {{ 'basket' in roles and 'user' not in roles }})
        or (is_item and bool_and(coalesce(ends_basket, false)) over same and (
            ((count(*) over same > 1 or lines > 1) and bool_and(coalesce(sums_basket, false)) over same)
            or ({{ 'basket' in roles }} and count(*) over same >= greatest(2, (select count(distinct basket) from plain)))
        )) as is_total
    from suspects
    window same as (partition by label, ends_basket is null)
)

update {{ rows }}
set {% for position in range(width) %}{{ ', ' if position else '' }}c{{ position }} = null{% endfor %}

where rowid in (select position from judged where is_total)
