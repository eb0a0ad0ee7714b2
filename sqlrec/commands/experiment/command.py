"""From the events to one row per arm, and the verdict in words."""

import logging
from datetime import UTC, date, datetime
from math import ceil
from typing import Any

from sqlrec.commands.experiment import statistics
from sqlrec.commands.experiment.statistics import Estimate, Interval
from sqlrec.commands.experiment.totals import Totals, count
from sqlrec.commands.session import Session
from sqlrec.errors import SqlrecError, unknown
from sqlrec.pipeline.dates import seconds_of
from sqlrec.rows import Rows
from sqlrec.storage.state import ExperimentPeriod, Moment, State

log = logging.getLogger("sqlrec")

ALPHA = 0.05
#: A split that chance would give less often than this is a fault.
UNLIKELY_SPLIT = 0.001
#: Each figure's column, and what its difference and interval are named after.
FIGURES = {"conversion": "conversion", "revenue_per_user": "revenue", "click_rate": "click"}


def experiment(
    session: Session,
    goal: str | None,
    since: str | date | None,
    until: str | date | None,
    baseline: str | None,
    gain: float,
) -> Rows:
    """One row per arm. Differences are from `baseline`, which by default is the first arm."""
    if not 0 < gain <= 10:
        raise SqlrecError(
            f"--gain is a share of the baseline's conversion, such as 0.05 for 5%, not {gain:g}."
        )
    store = session.store()
    period = _period(store.state, since, until)
    name, weights = period.experiment.name, period.experiment.arms
    if (baseline := baseline or next(iter(weights))) not in weights:
        raise unknown("arm", baseline, weights)
    found = count(session, store, period, goal)
    if empty := [arm for arm in weights if arm not in found.arms]:
        raise SqlrecError(
            f"The arm {empty[0]} has no user who was known before the test, or was shown a list. "
            "Check --since, and that the events have users."
        )
    shares = {arm: weight / sum(weights.values()) for arm, weight in weights.items()}
    # Bonferroni's correction: together, the intervals of one figure hold 95% of the time.
    alpha, users = ALPHA / (len(weights) - 1), sum(arm["users"] for arm in found.arms.values())
    split = _split_p_value(found, shares)
    records = [
        {"experiment": name, "arm": arm, "users": found.arms[arm]["users"]}
        | {"share": found.arms[arm]["users"] / users, "planned_share": shares[arm], "split_p_value": split}
        | _figures(found, arm, baseline, alpha)
        | {"days_run": found.days, "days_left": _days_left(found, arm, baseline, gain, alpha)}
        for arm in weights
    ]
    _say(period, found, records, baseline, gain)
    return Rows.of(records)


def _period(state: State, since: str | date | None, until: str | date | None) -> ExperimentPeriod:
    period = state.experiment_period
    if not (tested := state.experiment or (period and period.experiment)):
        raise SqlrecError("No experiment has been served. Add [experiment] to sqlrec.toml, and build.")
    start = _just_before(since, "--since") if since else period and period.start
    if not start:
        raise SqlrecError("An earlier sqlrec began this experiment, and kept no date. Give it with --since.")
    end = _just_before(until, "--until") if until else (period.end if period else None)
    if start.time is None and until:
        raise SqlrecError("--until needs events with times, and --since.")
    return ExperimentPeriod(tested, start, end)


def _just_before(given: str | date, option: str) -> Moment:
    try:
        return Moment(seconds_of(str(given)) - 0.001, 0)
    except (ValueError, OverflowError):
        raise SqlrecError(f'{option} takes a date or a time, such as 2026-03-04, not "{given}".') from None


def _figures(found: Totals, name: str, baseline: str, alpha: float) -> dict[str, float | None]:
    arm, base = found.arms[name], found.arms[baseline]
    has_prices = any(each["with_price"] for each in found.arms.values())
    compared: dict[str, tuple[float | None, float | None, Interval | None]] = {
        "conversion": (
            arm["converted"] / arm["users"],
            base["converted"] / base["users"],
            statistics.share_difference(
                arm["converted"], arm["users"], base["converted"], base["users"], alpha
            ),
        )
    }
    for figure, (own, other) in {
        "revenue_per_user": [_revenue(each) if has_prices else None for each in (arm, base)],
        "click_rate": [_click_rate(each) for each in (arm, base)],
    }.items():
        interval = statistics.mean_difference(own, other, alpha) if own and other else None
        compared[figure] = (own.value if own else None, other.value if other else None, interval)
    columns: dict[str, float | None] = {}
    for figure, (value, base_value, interval) in compared.items():
        is_compared = name != baseline
        difference = (
            value - base_value if is_compared and value is not None and base_value is not None else None
        )
        low, high = interval if is_compared and interval else (None, None)
        short = FIGURES[figure]
        columns |= {
            figure: value,
            f"{short}_difference": difference,
            f"{short}_low": low,
            f"{short}_high": high,
        }
    return columns


def _revenue(arm: dict[str, Any]) -> Estimate:
    return Estimate(arm["revenue"], (arm["revenue_variance"] or 0) / arm["users"], arm["users"])


def _click_rate(arm: dict[str, Any]) -> Estimate | None:
    sums = ("all_clicks", "all_impressions", "clicks_squared", "impressions_squared", "clicks_by_impressions")
    return statistics.ratio(arm["users_shown"], *(arm[name] for name in sums)) if arm["users_shown"] else None


def _split_p_value(found: Totals, shares: dict[str, float]) -> float:
    """Of the users who were shown a list, where that is known: a broken page loses only one arm's."""
    column = "users_shown" if any(arm["users_shown"] for arm in found.arms.values()) else "users"
    return statistics.split_p_value([found.arms[arm][column] for arm in shares], list(shares.values()))


def _days_left(found: Totals, name: str, baseline: str, gain: float, alpha: float) -> int | None:
    """This takes evidence to grow in step with time."""
    arm, base = found.arms[name], found.arms[baseline]
    growth = statistics.growth_needed(
        base["converted"] / base["users"], gain, arm["users"], base["users"], alpha
    )
    return max(ceil(found.days * (growth - 1)), 0) if name != baseline and growth and found.days else None


def _say(
    period: ExperimentPeriod, found: Totals, records: list[dict[str, Any]], baseline: str, gain: float
) -> None:
    start = period.start
    after = (
        f"load {start.load_id}"
        if start.time is None
        else f"{datetime.fromtimestamp(round(start.time), UTC):%Y-%m-%d %H:%M}"
    )
    log.info(
        "%s: %s events since %s. The goal is %s.",
        period.experiment.name,
        f"{found.events:,}",
        after,
        found.goal,
    )
    if not found.events:
        log.warning("The test has no events yet. Load them, or give its start with --since.")
        return
    if records[0]["split_p_value"] < UNLIKELY_SPLIT:
        log.warning(
            "The arms do not have their planned shares (p = %.1g), so do not trust this test. "
            "Check that every arm's lists are shown and logged, and that ids have one form.",
            records[0]["split_p_value"],
        )
    for row in (row for row in records if row["arm"] != baseline):
        verdict = "more" if row["conversion_low"] > 0 else "less" if row["conversion_high"] < 0 else None
        told = f"converts {verdict} than" if verdict else "cannot be told apart in conversion from"
        days = {None: "", 0: f" The test is long enough to detect a gain of {gain * 100:g}%."}.get(
            row["days_left"],
            f" To detect a gain of {gain * 100:g}%, run it about {row['days_left'] or 0:,} more days.",
        )
        log.info("%s %s %s.%s", row["arm"], told, baseline, days)


def by_figure(rows: Rows) -> Rows:
    """The same, narrow enough for a terminal: one row per figure and arm."""
    return Rows(
        ["figure", "arm", "users", "value", "difference", "low", "high"],
        [
            (
                figure,
                row["arm"],
                row["users"],
                row[figure],
                *(row[f"{short}_{end}"] for end in ("difference", "low", "high")),
            )
            for figure, short in FIGURES.items()
            for row in rows.records()
            if row[figure] is not None
        ],
    )
