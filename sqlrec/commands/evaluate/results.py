"""The `evaluations` table."""

import logging
from datetime import UTC, datetime
from typing import Any

from sqlrec.commands.evaluate.ranking import APART
from sqlrec.pipeline.split_options import ACCURACY
from sqlrec.relations import Statement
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
    # New columns go last, since that is where `_append` adds them to a stored table.
    **dict.fromkeys(("baseline", "target", "repeats"), "text"),
    **dict.fromkeys(("skipped_users", "hits_touched", "hits_discovered"), "integer"),
    **dict.fromkeys(("touched_share", "recall_touched", "recall_discovered"), "double"),
    **dict.fromkeys(("ndcg_touched", "ndcg_discovered"), "double"),
}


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
            _append(store, engine.render("evaluation/results", records=records, columns=COLUMNS))
    return Rows(list(COLUMNS), [tuple(record.get(name) for name in COLUMNS) for record in records])


def _append(store: Store, rows: Statement) -> None:
    """A table from an earlier release gains the columns that it lacks, as nulls."""
    engine, stored = store.engine, store.table(TABLE)
    has = engine.columns(stored) if stored else COLUMNS
    if missing := {name: kind for name, kind in COLUMNS.items() if name not in has}:
        store.put_table(TABLE, engine.render("evaluation/widened", stored=stored, missing=missing, rows=rows))
    else:
        store.append(TABLE, rows)


def label(record: dict[str, Any]) -> str:
    return f"{record['model']} {record['variant'] or ''}".strip()


def brief(rows: Rows) -> Rows:
    """The columns that fit a terminal."""
    records = rows.records()
    first = records[0]
    if first["task"] == "rating":
        names = ["rmse", "mae", "gain", "gain_low", "gain_high", "predicted"]
    else:
        apart = ["ndcg_known", "ndcg_new"] if first["new_users"] else []
        apart += ["ndcg_touched", "ndcg_discovered"] if first["touched_share"] else []
        accuracy = dict.fromkeys(["precision", "recall", "map", "ndcg", first["metric"]])
        names = [*accuracy, "gain", "gain_low", "gain_high", *apart, "coverage", "tail_share"]
    names.append("seconds")
    return Rows(
        ["model", *names],
        [(label(record), *(record[name] and round(record[name], 4) for name in names)) for record in records],
    )
