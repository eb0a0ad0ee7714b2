"""Find the steps of an inline question that Spark should work out only once.

Spark copies a CTE into every place that reads it, so a chain of steps that are each read twice doubles the
plan at every link.
"""

from collections import Counter
from collections.abc import Callable

from sqlrec.dialects import Dialect
from sqlrec.execution.inline import Query
from sqlrec.relations import Statement
from sqlrec.templates import render


def with_shared_steps_kept(dialect: Dialect, query: Query, keep: Callable[[Statement], Statement]) -> Query:
    """`query`, with each step that is read more than once replaced by `keep(a SELECT of that step)`."""
    steps = dict(query.steps)
    reads = Counter(read for select in (*steps.values(), query.answer) for read in select.reads)
    for step in steps:
        if reads[step] > 1:
            whole = render(dialect, "store/all_rows", relation=step)
            steps[step] = keep(Query.of(dialect, steps, whole))
    return Query.of(dialect, steps, query.answer)
