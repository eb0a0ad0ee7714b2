-- The texts that have no vector yet. One row per text, from the shortest, so that a batch needs little padding.
select distinct text_hash, text
from {{ texts }} as texts
{% if stored %}
where text_hash not in (select text_hash from {{ stored }})
{% endif %}
order by length(text), text_hash
