"""Check lists before they replace the old ones. An audit is a query that returns what is wrong."""

import logging
from collections.abc import Mapping

from sqlrec.config import Rules
from sqlrec.errors import SqlrecError
from sqlrec.execution.steps import Steps
from sqlrec.pipeline.interactions import UserBatch
from sqlrec.pipeline.lists import hidden
from sqlrec.pipeline.source import Source
from sqlrec.relations import Relation

log = logging.getLogger("sqlrec")

# Past this many users, the audits that join or group look at evenly spaced ones.
USERS_IN_FULL = 20_000


def audit(steps: Steps, tables: Mapping[str, Relation], batch: UserBatch, rules: Rules) -> None:
    allowed, users = tables.get("allowed"), steps.count(batch.users)
    if allowed and not steps.count(allowed):
        raise SqlrecError(
            "No item passes the rules, so every list would be empty, and the results are left as they were. "
            "Check `where` and `boost` in sqlrec.toml, and the items' `available` column."
        )
    if rules.repeat_after_days is not None and not batch.encoding.shape.time:
        raise SqlrecError(
            "repeat_after_days needs the events' time column, and they have none. "
            "Name it with --time-column, or set repeats = true."
        )
    faults = steps.rows(
        "audits/lists",
        ranked=tables["ranked"],
        fills=tables["fills"],
        allowed=allowed,
        seen=_too_soon(steps, batch, rules),
        per_category=rules.max_per_category,
        stride=-(-users // USERS_IN_FULL) or 1,
    )
    if faults.values:
        found = ", ".join(f"{rows:,} {fault}" for fault, rows in faults.values)
        raise SqlrecError(
            f"The new lists failed their audit ({found}), so the results are left as they were."
            + (" Check that `boost` in sqlrec.toml is a finite number for every item." if rules.boost else "")
        )
    if users and not steps.count(tables["ranked"]) and not steps.count(tables["fills"]):
        log.warning(
            "Every list is empty: each user already has every item that a list may hold. See --repeats."
        )


def _too_soon(steps: Steps, batch: UserBatch, rules: Rules) -> Relation | None:
    """The pairs that the users' own events forbid."""
    assert batch.events
    return hidden(steps.within("audit"), Source(batch.events), batch, rules)
