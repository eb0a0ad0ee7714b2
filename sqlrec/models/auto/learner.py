"""Learn a blend from validation candidates: arrays in, weights out.

A candidate's score is (the weighted sum of its terms) * exp(the weighted sum of its traits), and a user
is taken to choose among candidates in proportion to a power of that score. The fit maximises the
likelihood of the held-out choices, with weights that are never negative.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits

from sqlrec.models.auto.settings import OTHER_SIGNALS
from sqlrec.models.solvers import Array

# Keeps the logarithm finite for a candidate that no weighted term supports.
FLOOR = 0.02
# The pull towards even weights and no boosts, in hits. It matters only where hits are few.
PRIOR = 3.0
# A term with less of the blend than this is dropped, and no later build pays for it.
LEAST_SHARE = 0.015
ITERATIONS = 60


def learn(
    examples: Mapping[str, Array], terms: Sequence[str], traits: Sequence[str]
) -> tuple[dict[str, float], dict[str, float], dict[str, float]]:
    """Each useful term's weight, each trait's power, and each of those terms' share of the blend."""
    values = np.array([examples[f"{term}_term"] for term in terms], np.float64)
    spreads = values.std(axis=1)
    # A term that is the same for every candidate says nothing, and its weight stays at 0.
    varies = spreads > 1e-9
    spreads[~varies] = np.inf
    values /= spreads[:, None]
    logs = np.array([examples[trait] for trait in traits], np.float64)
    shares, powers = _fit(values, logs, examples["user_key"], examples["hit"].astype(np.float64), varies)
    # The strongest signal between items always stays, since similar items come from it.
    between_items = varies & ~np.array([term.startswith((*OTHER_SIGNALS, "repeats")) for term in terms])
    if not between_items.any():
        return {}, {}, {}
    strongest = np.argmax(np.where(between_items, shares, -1))
    shares[strongest] = max(shares[strongest], LEAST_SHARE)
    kept = np.flatnonzero(shares >= LEAST_SHARE).tolist()
    weights = shares / spreads
    return (
        {terms[at]: float(f"{weights[at] / weights[kept].max():.3g}") for at in kept},
        {trait: round(float(power), 2) for trait, power in zip(traits, powers, strict=True)},
        {terms[at]: float(shares[at] / shares[kept].sum()) for at in kept},
    )


def _fit(values: Array, logs: Array, user_keys: Array, hits: Array, free: Array) -> tuple[Array, Array]:
    users = np.unique(user_keys, return_inverse=True)[1]
    # As in nDCG, a user with many hits counts for more than one with few, but not in proportion.
    chosen = hits / np.sqrt(np.bincount(users, hits))[users]
    user_totals, total, count = np.bincount(users, chosen), chosen.sum(), len(values)

    def loss(point: Array) -> tuple[float, Array]:
        shares, sharpness, powers = point[:count], point[count], point[count + 1 :]
        sums = shares @ values
        floored = np.maximum(sums, 0) + FLOOR
        log_sums = np.log(floored)
        merits = sharpness * log_sums + powers @ logs
        odds = np.exp(np.maximum(merits - merits.max(), -600))
        chances = odds / np.bincount(users, odds)[users]
        errors = chances * user_totals[users] - chosen
        # Only the ratios of the shares matter, so their sum is held at 1.
        excess = shares.sum() - 1
        penalty = total * excess**2 + PRIOR * (shares @ shares + powers @ powers)
        slopes = (
            values @ (errors * sharpness * (sums > 0) / floored) + 2 * total * excess + 2 * PRIOR * shares,
            [errors @ log_sums],
            logs @ errors + 2 * PRIOR * powers,
        )
        return (penalty - chosen @ np.log(chances)) / total, np.concatenate(slopes) / total

    start = np.concatenate([free / max(free.sum(), 1), [1.5], np.zeros(len(logs))])
    bounds = [(0, float(is_free)) for is_free in free] + [(0.5, 8)] + [(-4, 4)] * len(logs)
    # More threads would only spin, and their number would change the order of the sums.
    with threadpool_limits(1, "blas"):
        best = minimize(
            loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": ITERATIONS}
        ).x
    return best[:count], best[count + 1 :] / best[count]
