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
    # The last part runs on into the answer.
    *steps, (last, ending) = zip(parts[::2], parts[1::2], strict=True)
    readers, needed = ending, []
    for name, body in reversed(steps):
        if reads := len(re.findall(rf"\b{name}\b", readers)):
            readers += f"\n{body}"
            needed.append((name, body, reads))
    earlier = ""
    for name, body, reads in reversed(needed):
        if reads > 1:
            body = keep(f"with {earlier}{name} as (\n{body}\n)\nselect * from {name}")
        earlier += f"{name} as (\n{body}\n),\n"
    return f"with {earlier}{last} as (\n{ending}"


def checkpoint(session: Any, rows: Any) -> Any:
    """The DataFrame `rows`, kept on the executors and with no plan behind it."""
    # Spark Connect hands the result to the thread's active session, which may be another one, or none.
    active = getattr(session, "_active_session", SimpleNamespace())
    before, active.session = getattr(active, "session", None), session
    try:
        return rows.localCheckpoint()
    finally:
        active.session = before
