"""The rows of `status` that a scheduler watches: whether events arrive, and builds go live."""

import time
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from sqlrec.commands.status.finding import Finding, listed
from sqlrec.config import Guards
from sqlrec.storage import kept
from sqlrec.storage.record import ModelRecord
from sqlrec.storage.store import Store

DAY = 86_400
#: With no `where` rule to explain it, a smaller share of available items is a warning.
LEAST_AVAILABLE = 0.1


def arrivals(store: Store, latest: float | None, limits: Guards) -> Iterator[Finding]:
    """`latest` is the time of the newest event. Where they have none, the last load that added any stands in."""
    if latest is None and (loads := store.table("loads")):
        latest = store.engine.fetch("status/last_load", loads=loads).value
    if latest is not None:
        days = _days_since(float(latest))
        fix = (
            "Events have stopped arriving. Check the export and the job that loads it, "
            "or raise max_quiet_days under [guards]."
        )
        detail = f"The newest event is from {datetime.fromtimestamp(float(latest), UTC):%Y-%m-%d %H:%M}."
        yield Finding("days_since_last_event", days, detail, fix if days > limits.max_quiet_days else None)


def of_model(
    built: ModelRecord, run: dict[str, Any], figures: dict[str, Any], limits: Guards
) -> Iterator[Finding]:
    """`run` is its row of `runs`, and `figures` are what the guards watch, with its count of items."""
    days = _days_since(run["built_at"].replace(tzinfo=UTC).timestamp())
    fix = "The results are stale. Run `sqlrec build`, and check the job that should have."
    yield Finding("days_since_build", days, None, fix if days > limits.max_stale_days else None, built.name)

    is_few = figures["available"] < LEAST_AVAILABLE * figures["items"] and not built.rules.where
    yield Finding(
        "items_available",
        figures["available"],
        f"Of {figures['items']:,} items. The lists hold {figures['listed']:,} of them.",
        "Nearly every item is unavailable. Check the stock feed, and load it again." if is_few else None,
        built.name,
    )


def unfinished(store: Store) -> Iterator[Finding]:
    state = store.state
    if state.stopped:
        fix = "Correct the input and build, or run the command again with --accept."
        yield Finding("stopped_by_guards", None, f"{state.stopped}.", fix)
    if state.forget_unfinished:
        fix = "Run the last `forget` again."
        yield Finding("forget_unfinished", None, "A file may still hold someone who was forgotten.", fix)
    elif state.counts_forgotten:
        detail = "The models' totals still count someone who was forgotten."
        yield Finding("forget_unfinished", None, detail, "Run `sqlrec build`.")
    if state.rollback_unfinished:
        fix = "Run `sqlrec rollback` again."
        yield Finding("rollback_unfinished", None, "A published copy has not followed the rollback.", fix)
    if state.kept_builds:
        now = "A rollback is being served. " if kept.is_rolled_back(state) else ""
        runs = listed(build.last_run for build in state.kept_builds)
        yield Finding("kept_builds", len(state.kept_builds), f"{now}`sqlrec rollback --to` takes {runs}.")


def _days_since(seconds: float) -> float:
    return round(max(time.time() - seconds, 0) / DAY, 2)
