"""Do a large join in parts, where it must fit in the memory of this process."""

import math
from collections.abc import Callable
from functools import partial

from sqlrec.execution.product import SparseMatrix
from sqlrec.execution.steps import Share, Steps
from sqlrec.relations import Relation

TERMS_PER_PART = 1_000_000
PARTS_AT_ONCE = 4
MOST_PARTS = 4096


def in_parts(
    steps: Steps, name: str, left: SparseMatrix, right: SparseMatrix, work: Callable[[Share], Relation]
) -> Relation:
    """A table of `work` on a join of two sides, done for a share of the left keys at a time to fit in memory.

    `work` returns a view. It is given a function that cuts any relation with that key down to the share.
    """
    terms = steps.terms(left, right) if steps.can.joins_in_memory else None
    parts = min(math.ceil(terms / TERMS_PER_PART), MOST_PARTS) if terms else 1

    results = []
    # DuckDB gives a small table's scan, and all that follows it, one thread. Parts side by side use more.
    for first in range(0, parts, PARTS_AT_ONCE):
        views = [
            work(partial(steps.share, left.key, part, parts))
            for part in range(parts)[first : first + PARTS_AT_ONCE]
        ]
        results.append(steps.table(name, "store/stacked", relations=views))
    if len(results) == 1:
        return results[0]
    whole = steps.table(name, "store/stacked", relations=results)
    for result in results:
        steps.free(result)
    return whole
