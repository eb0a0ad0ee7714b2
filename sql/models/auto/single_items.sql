{% from 'macros/blend.sql' import inner_key %}
-- Each item as a history of its own. One row per item and view.
{% for view in views %}
{{ '' if loop.first else 'union all ' }}select item_key, {{ inner_key(view, 'item_key') }} as inner_key from {{ items }} as items
{% endfor %}
