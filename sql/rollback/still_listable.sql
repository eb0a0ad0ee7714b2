-- Stored lists without the items that may no longer be listed. The rest close up. One row per list and rank.
select
{% for column in columns %}
{% if column == 'rank' %}
    cast(row_number() over ({% if owners %}partition by {{ commas(owners) }} {% endif %}order by rank) as integer) as rank
{%- else %}
    {{ column | identifier }}
{%- endif %}{{ '' if loop.last else ',' }}
{% endfor %}
from {{ lists }} as lists
where item_key in (select item_key from {{ listable }} as listable)
