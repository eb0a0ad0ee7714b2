{% from 'macros/blend.sql' import via %}
-- Each item as a history of its own. One row per item and view.
{% for view in views %}
{{ '' if loop.first else 'union all ' }}select item_key, {{ via(view, 'item_key') }} as via_key from {{ items }} as items
{% endfor %}
