-- One row per way in which these columns are filled, with the count of such rows as one more column.
select {% for position in positions %}c{{ position }}, {% endfor %}count(*) as c{{ width }} from {{ rows }} group by all
