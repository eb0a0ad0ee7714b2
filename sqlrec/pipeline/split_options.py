"""The options that say what to hold out, and whether they go together."""

from dataclasses import asdict, dataclass, replace
from typing import Literal

from sqlrec import settings
from sqlrec.errors import SqlrecError
from sqlrec.pipeline.dates import seconds_in, seconds_of
from sqlrec.settings import setting

Task = Literal["ranking", "rating", "cart"]
ACCURACY = ("precision", "recall", "f1", "map", "ndcg", "mrr", "hit_rate")
DEFAULT_SHARE = 0.2
DEFAULT_FOLDS = 5
DEFAULT_CART_SIZE = 2


@dataclass(frozen=True)
class Split:
    split: Literal["time", "last", "random", "kfold"] | None = setting(
        None, "What to hold out.  [default: time where events have times, otherwise random]"
    )
    test_share: float | None = setting(
        None, f"For time and random: the share to hold out.  [default: {DEFAULT_SHARE}]", low=0.001, high=0.9
    )
    cut: str | None = setting(None, "For time: hold out all from this date or time, such as 2026-03-01.")
    last: int | None = setting(None, "For last: how many steps of each user.  [default: 1]", low=1)
    folds: int | None = setting(
        None,
        "For kfold or --horizon, how many folds; for random, how many repeats.  "
        f"[default: {DEFAULT_FOLDS} for kfold, otherwise 1]",
        low=1,
        high=100,
    )
    seed: int | None = setting(None, "For random and kfold: another seed is another split.  [default: 0]")
    horizon: str | None = setting(None, "For time: test only on this long after each cut, such as 12h or 7d.")


#: The splits that each option belongs to. Without --split, an option chooses the first.
BELONGS_TO = {
    "cut": ["time"],
    "horizon": ["time"],
    "last": ["last"],
    "folds": ["kfold", "random", "time"],
    "test_share": ["time", "random"],
}


def checked(split: Split) -> Split:
    """`split` with the kind that its other options imply, if they go together."""
    split = settings.parse(Split, asdict(split), "evaluate")
    given = [option for option in BELONGS_TO if getattr(split, option) is not None]
    if split.split is None and set(given) - {"test_share"}:
        shared = [kind for kind in BELONGS_TO[given[0]] if all(kind in BELONGS_TO[each] for each in given)]
        split = replace(split, split=(shared or BELONGS_TO[given[0]])[0])  # type: ignore[arg-type]
    for option in given:
        if split.split and split.split not in BELONGS_TO[option]:
            kinds = " or ".join(BELONGS_TO[option])
            raise SqlrecError(f"--{option.replace('_', '-')} goes with --split {kinds}, not {split.split}.")
    for option in ("cut", "horizon"):
        if getattr(split, option) and split.test_share:
            raise SqlrecError(f"--{option} and --test-share both place the cut. Give one of them.")
    if split.horizon is not None:
        horizon_of(split.horizon)
    elif split.split == "time" and split.folds:
        raise SqlrecError("--folds of a split by time needs the length of each fold, such as --horizon 7d.")
    if split.split == "kfold" and split.folds == 1:
        raise SqlrecError("--split kfold needs --folds 2 or more. For one split, use --split random.")
    return split


def horizon_of(written: str) -> float:
    try:
        return seconds_in(written)
    except ValueError:
        raise SqlrecError(
            f'--horizon must be a number and a unit, such as 30m, 12h, 7d or 2w, not "{written}".'
        ) from None


def cut_of(written: str) -> float:
    try:
        return seconds_of(written)
    except (ValueError, OverflowError):
        raise SqlrecError(
            f'--cut must be like 2026-03-01 or "2026-03-01 18:30:00", not "{written}".'
        ) from None
