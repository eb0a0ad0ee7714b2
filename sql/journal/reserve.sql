{% set last %}case when position > {{ sign }}1 then position else {{ sign }}1 end + {{ sign }}2{% endset %}
-- Take some positions, given the time and how many. The row stays locked until the commit,
-- so rows appear in the order of their positions.
update {{ tables.head }}
set position = {{ last }}{% if moves_head %}, {{ kind }} = {{ last }}{% endif +%}
returning position, erasures
