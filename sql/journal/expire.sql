-- Count or remove the impressions that have been kept for long enough.
{% if delete %}delete{% else %}select count(*){% endif %} from {{ impressions }} where {{ seconds('timestamp') }} < {{ oldest }}
