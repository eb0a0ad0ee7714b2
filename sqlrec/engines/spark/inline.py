"""Find the steps of an inline question that Spark should work out only once.

Spark copies a CTE into every place that reads it, so a chain of steps that are each read twice doubles the
plan at every link. The layout that is taken apart here is that of sql/operators/inline.sql.
"""

import re
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

_STEP = re.compile(r"(?:\Awith|\n\)\n,) (step_\w+) as \(\n")


def with_shared_steps_kept(select: str, keep: Callable[[str], str]) -> str:
    """`select`, with each step that is read more than once replaced by `keep(a SELECT of that step)`."""
    before, *parts = _STEP.split(select)
    if before or not parts:
        return select
    steps = dict(zip(parts[::2], parts[1::2], strict=True))
    # The last part runs on into the answer.
    last, ending = steps.popitem()
    for name, reads in _reads(steps, ending).items():
        if reads > 1:
            steps[name] = keep(_after(steps, "sqlrec_kept", f"{steps[name]}\n)\nselect * from sqlrec_kept"))
    return _after(steps, last, ending)


def _reads(steps: dict[str, str], reader: str) -> dict[str, int]:
    """How often each step that `reader` needs is read, by it or by other such steps. In the steps' order."""
    reads = {}
    for name, body in reversed(steps.items()):
        if times := len(re.findall(rf"\b{name}\b", reader)):
            reads[name], reader = times, f"{reader}\n{body}"
    return dict(reversed(reads.items()))


def _after(steps: dict[str, str], last: str, ending: str) -> str:
    # Spark analyses even a CTE that nothing reads.
    needed = "".join(f"{name} as (\n{steps[name]}\n),\n" for name in _reads(steps, ending))
    return f"with {needed}{last} as (\n{ending}"


def checkpoint(session: Any, rows: Any) -> Any:
    """The DataFrame `rows`, kept on the executors and with no plan behind it."""
    # Spark Connect hands the result to the thread's active session, which may be another one, or none.
    active = getattr(session, "_active_session", SimpleNamespace())
    before, active.session = getattr(active, "session", None), session
    try:
        return rows.localCheckpoint()
    finally:
        active.session = before
