"""Learn the funnel's weights from validation candidates: arrays in, weights out.

A candidate's score is (the blend + weighted flows) * exp(power * conversion) + weighted own terms. A user is taken
to choose among candidates in proportion to exp(knee * asinh(scale * score / knee)). With a high knee that is a
softmax, which suits choosing among the items that one has touched. With a low knee it is a power of the score,
as the blend was learned with. The fit finds the knee too.
"""

from typing import Any

import numpy as np
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits

from sqlrec.models.shared.solvers import Array

# The pull of each kind of weight towards 0, in hits. An own term may well be worth ten typical links.
FLOW_PRIOR = 2.0
OWN_PRIOR = 0.05
POWER_PRIOR = 2.0
ITERATIONS = 100


def learn_funnel(
    blend: Array, flows: Array, own: Array, conversion: Array, user_keys: Array, hits: Array
) -> tuple[Array, Array, float]:
    """The weights of the rows of `flows` and `own`, and the power. `user_keys` are in order, and each has a hit.

    `flows` is overwritten, to save a copy.
    """
    blend_size, flow_sizes = _size(blend), np.array([_size(row) for row in flows], flows.dtype)
    blend = blend / blend_size
    flows /= flow_sizes[:, None]
    # Only touched items have own terms. Each is about 1 at most, so one that is always small stays unimportant.
    touched = np.flatnonzero(own.any(axis=0))
    own = own.take(touched, axis=1)
    _, starts, counts = np.unique(user_keys, return_index=True, return_counts=True)
    # As in nDCG, a user with many hits counts for more than one with few, but not in proportion.
    user_totals = np.sqrt(np.add.reduceat(hits, starts))
    chosen, total = hits / np.repeat(user_totals, counts), float(user_totals.sum())
    priors = np.concatenate([[0.1, 0.1, POWER_PRIOR], [FLOW_PRIOR] * len(flows), [OWN_PRIOR] * len(own)])

    def loss(point: Array) -> tuple[float, Array]:
        # The candidates' arrays are single precision, which halves the time, and must stay so.
        single = point.astype(np.float32)
        (scale, knee), power = np.exp(single[:2]), single[2]
        flow_weights, own_weights = np.split(single[3:], [len(flows)])
        lifts = np.exp(power * conversion)
        lifted = (blend + flow_weights @ flows) * lifts
        scores = lifted.copy()
        scores[touched] += own_weights @ own
        bent = scores * (scale / knee)
        root = np.sqrt(1 + bent * bent)
        logits = knee * np.copysign(np.log(np.abs(bent) + root), bent)
        shifted = logits - np.repeat(np.maximum.reduceat(logits, starts), counts)
        odds = np.exp(shifted)
        all_odds = np.add.reduceat(odds, starts)
        errors = odds * np.repeat(user_totals / all_odds, counts) - chosen
        by_score = errors * scale / root
        by_scale = by_score @ scores
        slopes = np.concatenate(
            [
                [by_scale, errors @ logits - by_scale, by_score @ (lifted * conversion)],
                flows @ (by_score * lifts),
                own @ by_score[touched],
            ]
        )
        value = (
            user_totals @ np.log(all_odds, dtype=float)
            - (chosen * shifted).sum(dtype=float)
            + priors @ point**2
        )
        return value / total, (slopes + 2 * priors * point) / total

    # Own weights are larger than the others, and in these units the search moves them as readily.
    units = np.concatenate([np.ones(3 + len(flows)), np.full(len(own), 10.0)])

    def in_units(point: Array) -> tuple[float, Array]:
        value, slopes = loss(point * units)
        return value, slopes * units

    start = np.concatenate([[0.0, 1.0], np.zeros(len(priors) - 2)])
    bounds = [(-4, 6), (-1, 4), (-2, 2)] + [(None, None)] * (len(priors) - 3)
    # The number of the matrix library's threads would change the order of the sums.
    with threadpool_limits(1, "blas"):
        found = minimize(
            in_units, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": ITERATIONS}
        )
    best = found.x * units
    flow_weights, own_weights = np.split(best[3:], [len(flows)])
    return flow_weights * blend_size / flow_sizes, own_weights * blend_size, float(best[2])


def _size(values: Array) -> Any:
    """The root mean square of the entries that are not 0, or 1 if there are none."""
    squares = float((values * values).sum())
    return values.dtype.type(np.sqrt(squares / np.count_nonzero(values)) if squares else 1)
