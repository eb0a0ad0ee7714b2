"""Learn a blend from validation candidates: arrays in, weights out.

A candidate's score is (the weighted sum of its terms) * exp(the weighted sum of its features), and a user
is taken to choose among candidates in proportion to a power of that score. The fit maximises the
likelihood of the held-out choices, with weights that are never negative.
The terms of `repeats` are first multiplied by a second such exponential, with powers of its own.
"""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits

from sqlrec.models.auto.settings import OTHER_SIGNALS
from sqlrec.models.shared.solvers import Array

# Keeps the logarithm finite for a candidate that no weighted term supports.
FLOOR = 0.02
# The pull towards even weights and no boosts, in hits. It matters only where hits are few.
PRIOR = 3.0
# A term with less of the blend than this is dropped, and no later build pays for it.
LEAST_SHARE = 0.015
# As in sql/models/auto/boosts.sql.
LARGEST_LOG = 8
ITERATIONS = 60
ROWS_PER_PART = 30_000


class Learned(NamedTuple):
    #: Of each useful term.
    weights: dict[str, float]
    #: Each feature's power, and its further power for the terms of repeats.
    boosts: dict[str, float]
    repeat_boosts: dict[str, float]
    #: Each useful term's share of the blend.
    shares: dict[str, float]


def learn(
    examples: Mapping[str, Array], terms: Sequence[str], item_features: Sequence[str], threads: int = 1
) -> Learned:
    values = np.array([examples[f"{term}_term"] for term in terms], np.float64)
    spreads = values.std(axis=1)
    # A term that gives all candidates one positive value cannot order them, but it may be what found them.
    spreads = np.where(spreads > 1e-9, spreads, values.mean(axis=1))
    # A term that supports no candidate says nothing, and its weight stays at 0.
    varies = spreads > 1e-9
    spreads[~varies] = np.inf
    values /= spreads[:, None]
    logs = np.array([examples[feature] for feature in item_features], np.float64)
    is_repeat = np.array([term.startswith("repeats") for term in terms])
    shares, powers, repeat_powers = _fit(
        values, logs, examples["user_key"], examples["hit"].astype(np.float64), varies, is_repeat, threads
    )
    # The strongest signal between items always stays, since similar items come from it. next has too few links.
    between_items = (
        varies & ~is_repeat & ~np.array([term.startswith((*OTHER_SIGNALS, "next")) for term in terms])
    )
    if not between_items.any():
        return Learned({}, {}, {}, {})
    strongest = np.argmax(np.where(between_items, shares, -1))
    shares[strongest] = max(shares[strongest], LEAST_SHARE)
    kept = np.flatnonzero(shares >= LEAST_SHARE).tolist()
    weights = shares / spreads

    def by_feature(found: Array) -> dict[str, float]:
        return {feature: round(float(power), 2) for feature, power in zip(item_features, found, strict=True)}

    return Learned(
        {terms[at]: float(f"{weights[at] / weights[kept].max():.3g}") for at in kept},
        by_feature(powers),
        by_feature(repeat_powers) if is_repeat[kept].any() else {},
        {terms[at]: float(shares[at] / shares[kept].sum()) for at in kept},
    )


class _Candidates:
    """Those of some users, few enough to stay in the cache while the loss goes over them."""

    def __init__(self, values: Array, logs: Array, user_keys: Array, hits: Array, is_repeat: Array) -> None:
        self.values, self.logs = np.ascontiguousarray(values), np.ascontiguousarray(logs)
        self.is_repeat = is_repeat
        self.had = np.flatnonzero(values[is_repeat].any(axis=0))
        self.had_values, self.had_logs = values[is_repeat][:, self.had], logs[:, self.had]
        _, self.starts, self.sizes = np.unique(user_keys, return_index=True, return_counts=True)
        # As in nDCG, a user with many hits counts for more than one with few, but not in proportion.
        self.user_totals = np.sqrt(np.add.reduceat(hits, self.starts))
        self.chosen = hits / np.repeat(self.user_totals, self.sizes)

    def loss(self, shares: Array, sharpness: float, powers: Array, repeat_powers: Array) -> Array:
        """Minus the log-likelihood, and then its slope in each argument."""
        repeat_boosts = np.exp(np.clip(repeat_powers @ self.had_logs, -LARGEST_LOG, LARGEST_LOG))
        repeats = shares[self.is_repeat] @ self.had_values * repeat_boosts
        sums = np.where(self.is_repeat, 0, shares) @ self.values
        sums[self.had] += repeats
        floored = np.maximum(sums, 0) + FLOOR
        log_sums = np.log(floored)
        rank_scores = sharpness * log_sums + powers @ self.logs
        rank_scores -= np.repeat(np.maximum.reduceat(rank_scores, self.starts), self.sizes)
        odds = np.exp(rank_scores)
        all_odds = np.add.reduceat(odds, self.starts)
        errors = odds * np.repeat(self.user_totals / all_odds, self.sizes) - self.chosen
        by_sum = errors * (sums > 0) / floored * sharpness
        by_share = self.values @ by_sum
        by_share[self.is_repeat] = self.had_values @ (by_sum[self.had] * repeat_boosts)
        return np.concatenate(
            [
                [self.user_totals @ np.log(all_odds) - self.chosen @ rank_scores],
                by_share,
                [errors @ log_sums],
                self.logs @ errors,
                self.had_logs @ (by_sum[self.had] * repeats),
            ]
        )


def _fit(
    values: Array, logs: Array, user_keys: Array, hits: Array, free: Array, is_repeat: Array, threads: int
) -> tuple[Array, Array, Array]:
    """`user_keys` are in order, and each user has a hit."""
    edges = [*np.unique(np.searchsorted(user_keys, user_keys[::ROWS_PER_PART])), len(hits)]
    parts = [
        _Candidates(values[:, rows], logs[:, rows], user_keys[rows], hits[rows], is_repeat)
        for rows in map(slice, edges, edges[1:])
    ]
    total, count = sum(part.user_totals.sum() for part in parts), len(values)

    def loss(point: Array) -> tuple[float, Array]:
        shares, sharpness, powers = point[:count], point[count], point[count + 1 :]
        found = np.sum(
            list(pool.map(lambda part: part.loss(shares, sharpness, *np.split(powers, 2)), parts)), axis=0
        )
        # Only the ratios of the shares matter, so their sum is held at 1.
        excess = shares.sum() - 1
        penalty = total * excess**2 + PRIOR * (shares @ shares + powers @ powers)
        slopes = np.concatenate([2 * total * excess + 2 * PRIOR * shares, [0], 2 * PRIOR * powers])
        return (found[0] + penalty) / total, (found[1:] + slopes) / total

    start = np.concatenate([free / max(free.sum(), 1), [1.5], np.zeros(2 * len(logs))])
    bounds = [(0, float(is_free)) for is_free in free] + [(0.5, 8)] + [(-4, 4)] * 2 * len(logs)
    # The matrix library's threads would only spin, and their number would change the order of the sums.
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(threads) as pool:
        best = minimize(
            loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": ITERATIONS}
        ).x
    powers, repeat_powers = np.split(best[count + 1 :], 2)
    return best[:count], powers / best[count], repeat_powers
