delete from {{ impressions }} where {{ seconds('timestamp') }} < {{ oldest }}
