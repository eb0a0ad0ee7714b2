-- One row: whether any cell is a word such as Total.
select exists (
    select 1
    from {{ rows }}
    where {% for position in range(width) %}{{ ' or ' if position else '' }}regexp_full_match(trim(c{{ position }}), {{ rules.totals }}){% endfor %}

) as found
