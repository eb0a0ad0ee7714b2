-- Into how many pieces each heavy via is split. One row per via with more than `size` terms.
select via_key, least(ceil(terms / {{ size }}), left_entries) as pieces
from (
{{ work }}
) as work
where terms > {{ size }}
