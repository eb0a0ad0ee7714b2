-- How many numbers the shortest and the longest vector have. One row.
select min(len({{ vectors.column | identifier }})) as shortest, max(len({{ vectors.column | identifier }})) as longest
from {{ vectors.relation }} as vectors
where len({{ vectors.column | identifier }}) > 0
