"""The `evaluations` table, and what to tell the user about a run."""

import logging
from datetime import UTC, datetime
from typing import Any

from sqlrec.commands.evaluate.ranking import APART
from sqlrec.pipeline.split_options import ACCURACY
from sqlrec.rows import Rows
from sqlrec.storage.store import Store

log = logging.getLogger("sqlrec")

TABLE = "evaluations"
BEYOND_ACCURACY = (
    "full_lists",
    "partial_lists",
    "partial_length",
    "coverage",
    "head_share",
    "tail_share",
    "novelty",
    "surprise",
)
COLUMNS = {
    "evaluation_id": "integer",
    "model": "text",
    "variant": "text",
    **dict.fromkeys((*ACCURACY, "rmse", "mae"), "double"),
    "metric": "text",
    **dict.fromkeys(("gain", "gain_low", "gain_high"), "double"),
    **dict.fromkeys((f"{name}_{users}" for name in APART for users in ("known", "new")), "double"),
    **dict.fromkeys((*BEYOND_ACCURACY, "reachable", "predicted", "seconds", "metrics_seconds"), "double"),
    **dict.fromkeys(("users", "new_users", "ratings", "n"), "integer"),
    **dict.fromkeys(("task", "split", "settings"), "text"),
    "evaluated_at": "timestamp",
}
#: With fewer, the interval on a typical gain is wider than the gain.
ENOUGH_USERS = 100


def save(store: Store, records: list[dict[str, Any]], read_only: bool) -> Rows:
    """Add one run's records to `evaluations`, and return them with all its columns."""
    engine, run = store.engine, {"evaluated_at": datetime.now(UTC).replace(tzinfo=None, microsecond=0)}
    if read_only:
        log.info("The database is open for reading only, so the results are not stored.")
        records = [record | run for record in records]
    else:
        store.refresh()
        number = store.state.last_evaluation + 1
        records = [record | run | {"evaluation_id": number} for record in records]
        with store.publishing():
            store.state.last_evaluation = number
            store.append(TABLE, engine.render("evaluation/results", records=records, columns=COLUMNS))
    return Rows(list(COLUMNS), [tuple(record.get(name) for name in COLUMNS) for record in records])


def label(record: dict[str, Any]) -> str:
    return f"{record['model']} {record['variant'] or ''}".strip()


def setup(records: list[dict[str, Any]]) -> str:
    """What was tested, in words."""
    first = records[0]
    users = f"{first['users']:,} users ({first['new_users']:,} of them new)"
    if first["task"] == "rating":
        return f"Split: {first['split']}. {first['ratings']:,} test ratings by {users}."
    return (
        f"Split: {first['split']}. Lists of {first['n']} for {users}. "
        f"{first['reachable']:.1%} of their test items are within any model's reach."
    )


def verdict(records: list[dict[str, Any]], baseline: str) -> str | None:
    """Whether the best of `records`, which are in order of merit, beats the baseline."""
    best = next((record for record in records if record["gain"] is not None), None)
    if best is None or best["gain_low"] is None:
        return None
    if best["gain_low"] > 0:
        outcome = f"{label(best)} beats {baseline}"
    elif best["gain_high"] < 0:
        outcome = f"{label(best)} is worse than {baseline}"
    else:
        outcome = f"{label(best)} cannot be told apart from {baseline}"
    return (
        f"{outcome}: its gain in {best['metric']} is {best['gain']:+.4f} "
        f"(95% interval {best['gain_low']:+.4f} to {best['gain_high']:+.4f})."
    )


def caution(records: list[dict[str, Any]]) -> str | None:
    known = records[0]["users"] - records[0]["new_users"]
    if known >= ENOUGH_USERS:
        return None
    return (
        f"Only {known:,} user(s) have both a history and a test item, which is too few to tell models apart. "
        "Hold out more with --test-share, or test everyone with --split kfold."
    )


def brief(rows: Rows) -> Rows:
    """The columns that fit a terminal."""
    records = rows.records()
    first = records[0]
    if first["task"] == "rating":
        names = ["rmse", "mae", "gain", "gain_low", "gain_high", "predicted"]
    else:
        apart = ["ndcg_known", "ndcg_new"] if first["new_users"] else []
        accuracy = dict.fromkeys(["precision", "recall", "map", "ndcg", first["metric"]])
        names = [*accuracy, "gain", "gain_low", "gain_high", *apart, "coverage", "tail_share"]
    names.append("seconds")
    return Rows(
        ["model", *names],
        [(label(record), *(record[name] and round(record[name], 4) for name in names)) for record in records],
    )
