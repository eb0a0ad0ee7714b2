{% from 'macros/learning.sql' import learnable %}
-- The touches that are learned from. One row per user, item and stage.
select pairs.*
from {{ touches }} as pairs
{{ learnable([], crawlers) }}
