-- One row: whether any id is this value, fits this pattern, or else has an accent apart from its letter.
select exists (
    select 1
    from {{ relation }}
{% if value is defined %}
    where {{ column }} = {{ value }}
{% elif pattern is defined %}
    where regexp_full_match({{ column }}, {{ pattern }})
{% else %}
    where {{ column }} <> nfc_normalize({{ column }})
{% endif %}
) as found
