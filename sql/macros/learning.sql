{# The `where` that keeps the pairs that models learn from: liked, within the window, and not a heavy user's. #}
{% macro learnable(extras, heavy, dislikes=false) %}
{% set where = where_and() %}
{% if 'liked' in extras and not dislikes %}
{{ where() }} liked
{% endif %}
{% if 'recent' in extras %}
{{ where() }} recent
{% endif %}
{% if heavy %}
{{ where() }} not exists (select 1 from {{ heavy }} as heavy where heavy.user_key = pairs.user_key)
{% endif %}
{% endmacro %}
