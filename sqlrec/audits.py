"""Check lists before they replace the old ones. An audit is a query that returns what is wrong."""

from collections.abc import Mapping

from sqlrec.config import Rules
from sqlrec.dialects import Sql
from sqlrec.errors import SqlrecError
from sqlrec.interactions import Audience
from sqlrec.steps.base import Steps

# Past this many users, the audits that join or group look at evenly spaced ones.
USERS_IN_FULL = 20_000


def audit(steps: Steps, tables: Mapping[str, Sql], audience: Audience, rules: Rules) -> None:
    allowed = tables.get("allowed")
    if allowed and not steps.count(allowed):
        raise SqlrecError(
            "No item passes the rules, so every list would be empty, and the results are left as they were. "
            "Check `where` and `boost` in sqlrec.toml, and the items' `available` column."
        )
    faults = steps.rows(
        "audits/lists",
        ranked=tables["ranked"],
        fills=tables["fills"],
        allowed=allowed,
        seen=None if rules.repeats or rules.repeat_after_days is not None else audience.seen,
        stride=-(-steps.count(audience.users) // USERS_IN_FULL) or 1,
    )
    if faults.values:
        found = ", ".join(f"{rows:,} {fault}" for fault, rows in faults.values)
        raise SqlrecError(
            f"The new lists failed their audit ({found}), so the results are left as they were."
        )
