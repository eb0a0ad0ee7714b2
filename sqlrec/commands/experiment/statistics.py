"""Intervals and tests for arms of independent users. `alpha` is the chance that an interval misses."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import hypot, sqrt

from scipy.special import chdtrc, ndtri, stdtrit

POWER = 0.8

Interval = tuple[float, float]


@dataclass(frozen=True)
class Estimate:
    value: float
    #: The square of its standard error.
    variance: float
    users: int


def share_difference(hits: int, users: int, base_hits: int, base_users: int, alpha: float) -> Interval:
    """Newcombe's (1998) interval, built from each share's Wilson interval. It holds for small counts too."""
    share, base = hits / users, base_hits / base_users
    (low, high), (base_low, base_high) = _wilson(share, users, alpha), _wilson(base, base_users, alpha)
    return share - base - hypot(share - low, base_high - base), share - base + hypot(
        high - share, base - base_low
    )


def _wilson(share: float, users: int, alpha: float) -> Interval:
    z = float(ndtri(1 - alpha / 2))
    middle, reach = (
        share + z * z / (2 * users),
        z * sqrt(share * (1 - share) / users + (z / (2 * users)) ** 2),
    )
    return (middle - reach) / (1 + z * z / users), (middle + reach) / (1 + z * z / users)


def mean_difference(arm: Estimate, base: Estimate, alpha: float) -> Interval | None:
    """Welch's interval. None if there is no spread to go by."""
    variance = arm.variance + base.variance
    if min(arm.users, base.users) < 2 or variance <= 0:
        return None
    freedom = variance**2 / sum(each.variance**2 / (each.users - 1) for each in (arm, base))
    reach = float(stdtrit(freedom, 1 - alpha / 2)) * sqrt(variance)
    return arm.value - base.value - reach, arm.value - base.value + reach


def ratio(
    users: int, top: float, bottom: float, top_squared: float, bottom_squared: float, products: float
) -> Estimate:
    """A ratio of two sums over users, by the delta method: one user's clicks are not independent of each other."""
    value = top / bottom
    residuals = max(top_squared - 2 * value * products + value**2 * bottom_squared, 0)
    return Estimate(value, residuals / bottom**2 * users / max(users - 1, 1), users)


def split_p_value(counts: Sequence[int], shares: Sequence[float]) -> float:
    """Pearson's chi-squared test that arms with these planned `shares` gave these `counts`."""
    expected = [share * sum(counts) for share in shares]
    statistic = sum((count - mean) ** 2 / mean for count, mean in zip(counts, expected, strict=True))
    return float(chdtrc(len(counts) - 1, statistic))


def growth_needed(base: float, gain: float, users: int, base_users: int, alpha: float) -> float | None:
    """How many times the data so far it takes to detect a share of `base` rising by `gain` of itself."""
    better = base * (1 + gain)
    if not 0 < better < 1:
        return None
    variance = better * (1 - better) / users + base * (1 - base) / base_users
    return float((ndtri(1 - alpha / 2) + ndtri(POWER)) ** 2 * variance / (better - base) ** 2)
