-- Into how many pieces each heavy inner key is split. One row per inner key with more than `size` terms.
select inner_key, least(ceil(terms / {{ size }}), left_entries) as pieces
from (
{{ work }}
) as work
where terms > {{ size }}
