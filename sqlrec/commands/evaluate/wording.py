"""What to tell the user about a run. Each function takes its rows of `evaluations`, best first."""

from typing import Any

from sqlrec.commands.evaluate.results import label

#: With fewer, the interval on a typical gain is wider than the gain.
ENOUGH_USERS = 100
PLAIN_NAMES = {"popular": "best-sellers", "item-mean": "each item's mean rating"}

Record = dict[str, Any]


def unit(record: Record) -> str:
    return "cart" if record["task"] == "cart" else "user"


def headline(records: list[Record]) -> str:
    """The best model beside the baseline, for a reader who knows no metric."""
    baseline = next(record for record in records if record["gain"] is None)
    best = next((record for record in records if record is not baseline), baseline)
    name, other = (PLAIN_NAMES.get(label(record), label(record)) for record in (best, baseline))
    if best["task"] == "rating":
        found = f"With {name}, a predicted rating is off by {best['mae']:.2f} on average"
        return f"{found}." if best is baseline else f"{found}, against {baseline['mae']:.2f} with {other}."
    share, n = _share(best["hit_rate"]), best["n"]
    if best["task"] == "cart":
        found = f"For {share} of carts, the top {n} from {name} held something else from the same order"
    else:
        found = f"For {share} of users, the top {n} from {name} held something that they went on to choose"
    if best is baseline:
        return f"{found}."
    unsure = best["gain_low"] is None or best["gain_low"] <= 0 <= best["gain_high"]
    doubt = " The test cannot tell the two apart." if unsure else ""
    return f"{found}, against {_share(baseline['hit_rate'])} for {other}.{doubt}"


def _share(value: float) -> str:
    return f"{value:.0%}" if value >= 0.1 else f"{value:.1%}"


def setup(records: list[Record]) -> str:
    """What was tested."""
    first = records[0]
    units = f"{unit(first)}s"
    new = "with no item that the models know" if first["task"] == "cart" else "of them new"
    judged = f"{first['users']:,} {units} ({first['new_users']:,} {new})"
    if first["task"] == "rating":
        return f"Split: {first['split']}. {first['ratings']:,} test ratings by {judged}."
    said = [
        f"Split: {first['split']}. Lists of {first['n']} for {judged}; "
        f"{first['skipped_users']:,} more had no test item.",
        f"Target: {first['target']}. Repeats: {first['repeats']}.",
        f"{first['reachable']:.1%} of the test items are within any model's reach.",
    ]
    if first["touched_share"]:
        said.append(
            f"The user had already touched {first['touched_share']:.1%} of them; the rest are discoveries."
        )
    return "\n".join(said)


def verdict(records: list[Record]) -> str | None:
    """Whether the best model beats the baseline."""
    best = next((record for record in records if record["gain"] is not None), None)
    if best is None or best["gain_low"] is None:
        return None
    if best["gain_low"] > 0:
        outcome = "beats"
    elif best["gain_high"] < 0:
        outcome = "is worse than"
    else:
        outcome = "cannot be told apart from"
    return (
        f"{label(best)} {outcome} {best['baseline']}: its gain in {best['metric']} is {best['gain']:+.4f} "
        f"(95% interval {best['gain_low']:+.4f} to {best['gain_high']:+.4f})."
    )


def caution(records: list[Record]) -> str | None:
    known = records[0]["users"] - records[0]["new_users"]
    if known >= ENOUGH_USERS:
        return None
    return (
        f"Only {known:,} {unit(records[0])}(s) have both a history and a test item, which is too few to tell "
        "models apart. Hold out more with --test-share or --folds, or test everyone with --split kfold."
    )
