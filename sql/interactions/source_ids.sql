{% macro any(condition) %}max(case when {{ condition }} then 1 else 0 end){% endmacro %}
-- One row: which columns of ids hold a word for no value, whether a user is 0, and what some rows lack.
select
{% for role, values in words | items %}
    {% set is_word %}cast({{ role | identifier }} as {{ text }}) in ({{ commas(values) }}){% endset %}
    {{ any(is_word) }} as {{ role | identifier }},
{% endfor %}
    {% set is_zero %}cast(user_id as {{ text }}) in ('0', '0.0'){% endset %}
    {{ any(is_zero) }} as has_zero,
    {{ any('user_id is null') }} as lacks_user,
    {{ any('events.timestamp is null') }} as lacks_time
from {{ rows }} as events
