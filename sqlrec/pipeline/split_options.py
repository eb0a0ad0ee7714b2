"""The options that say what to hold out."""

from dataclasses import dataclass
from typing import Literal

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
