"""Learn a blend from validation candidates: arrays in, weights out.

A candidate's score is (the weighted sum of its terms) * exp(the weighted sum of its features), and a user
is taken to choose among candidates in proportion to a power of that score. The fit maximises the
likelihood of the held-out choices, with weights that are never negative.
Each route's terms are first multiplied by a gate of their own: the same kind of exponential, of the length of
the history, or for habits of all that is known about the user and the item.
"""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits

from sqlrec.models.auto.settings import HABIT_FEATURES, OTHER_SIGNALS, Term
from sqlrec.models.shared.solvers import Array

# Keeps the logarithm finite for a candidate that no weighted term supports.
FLOOR = 0.02
# The pull towards even weights and no boosts, in hits. It matters only where hits are few.
PRIOR = 3.0
# A term with less of the blend than this is dropped, and no later build pays for it.
LEAST_SHARE = 0.015
#: The signals that cost a build the most, which must each make the held-out choices likelier by this share.
COSTLY = ("similar_users", "walk", "ease")
LEAST_GAIN = 0.002
# As in sql/models/auto/boosts.sql.
LARGEST_LOG = 8
#: With every term, with those that have any weight, and after each that is dropped.
FIRST_ITERATIONS, ITERATIONS, LATER_ITERATIONS = 20, 40, 12
ROWS_PER_PART = 30_000


class Learned(NamedTuple):
    #: Of each useful term.
    weights: dict[str, float]
    #: Each feature's power, and its further power for the terms of repeats.
    boosts: dict[str, float]
    repeat_boosts: dict[str, float]
    habits: dict[str, float]
    length_powers: dict[str, float]
    #: Each useful term's share of the blend.
    shares: dict[str, float]


@dataclass(frozen=True)
class _Point:
    shares: dict[Term, float]
    sharpness: float
    #: Of the item features, and for each route those of its gate.
    powers: dict[str, float]
    gates: dict[str, dict[str, float]]
    loss: float = np.inf

    def only(self, terms: Sequence[Term]) -> "_Point":
        total = sum(self.shares[term] + 1e-9 for term in terms)
        # No build should fit a signal only for a feature that is measured on it.
        lacking = [] if any(term.signal == "ease" for term in terms) else ["predictability"]

        def kept(powers: dict[str, float]) -> dict[str, float]:
            return {name: power for name, power in powers.items() if name not in lacking}

        shares = {term: (self.shares[term] + 1e-9) / total for term in terms}
        gates = {term.route: kept(self.gates[term.route]) for term in terms}
        return _Point(shares, self.sharpness, kept(self.powers), gates)


def learn(
    examples: Mapping[str, Array], terms: Sequence[Term], item_features: Sequence[str], threads: int = 1
) -> Learned | None:
    """None if no term between items supports any candidate. Users are in order, and each has a hit."""
    # The matrix library's threads would only spin, and their number would change the order of the sums.
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(threads) as pool:
        problem = _Problem(examples, terms, item_features, pool)
        if not any(map(_is_between_items, problem.spreads)):
            return None
        best = problem.fit(problem.start(), FIRST_ITERATIONS)
        best = problem.fit(best.only(_useful(best, LEAST_SHARE / 10)), ITERATIONS)
        best = problem.fit(best.only(_useful(best, LEAST_SHARE)), LATER_ITERATIONS)
        bar = best.loss + LEAST_GAIN
        for signal in COSTLY:
            rest = [term for term in best.shares if term.signal != signal]
            if len(rest) < len(best.shares) and any(map(_is_between_items, rest)):
                without = problem.fit(best.only(rest), LATER_ITERATIONS)
                best = without if without.loss < bar else best
    return problem.learned(best.only(_useful(best, LEAST_SHARE)))


def _is_between_items(term: Term) -> bool:
    """next and lately reach too few items to count."""
    return term.signal not in (*OTHER_SIGNALS, "repeats", "next", "lately")


def _useful(point: _Point, least: float) -> list[Term]:
    """The strongest term between items always stays, since similar items come from it."""
    strongest = max(filter(_is_between_items, point.shares), key=lambda term: point.shares[term])
    return [term for term, share in point.shares.items() if share >= least or term == strongest]


class _Problem:
    def __init__(
        self,
        examples: Mapping[str, Array],
        terms: Sequence[Term],
        item_features: Sequence[str],
        pool: ThreadPoolExecutor,
    ) -> None:
        self.examples, self.item_features, self.pool = examples, item_features, pool
        #: Of the terms that support any candidate.
        self.spreads: dict[Term, float] = {}
        for term in terms:
            values = examples[f"{term.name}_term"]
            # A term that gives all candidates one positive value cannot order them, but it may be what found them.
            spread = std if (std := float(values.std(dtype=float))) > 1e-9 else float(values.mean())
            if spread > 1e-9:
                self.spreads[term] = spread
        habits = [name for name in HABIT_FEATURES if name in examples]
        # Only ratios matter, so the plain view needs no gate. Friends also speak for a user with no history.
        self.gated_by = {term.route: ["length"] for term in self.spreads} | {
            "all": [],
            "friends": [],
            "habit": [*item_features, *habits],
        }
        had = examples["repeats_habit_term"] != 0 if "repeats_habit_term" in examples else []
        #: A gate that is 1 for a typical candidate is quicker to learn.
        self.centres = {name: float(examples[name][had].mean()) for name in habits if np.any(had)}
        users = examples["user_key"]
        edges = [*np.unique(np.searchsorted(users, users[::ROWS_PER_PART])), len(users)]
        self.parts = list(map(slice, edges, edges[1:]))

    def start(self) -> _Point:
        gates = {route: dict.fromkeys(features, 0.0) for route, features in self.gated_by.items()}
        shares = dict.fromkeys(self.spreads, 1 / len(self.spreads))
        return _Point(shares, 1.5, dict.fromkeys(self.item_features, 0.0), gates)

    def _candidates(self, rows: slice, routes: Mapping[str, list[Term]], point: _Point) -> "_Candidates":
        def matrix(columns: Sequence[Array]) -> Array:
            return np.array(columns, np.float32).reshape(len(columns), rows.stop - rows.start)

        gated = []
        for route, terms in routes.items():
            values = matrix([self.examples[f"{term.name}_term"][rows] / self.spreads[term] for term in terms])
            centres = self.centres if route == "habit" else {}
            logs = matrix([self.examples[name][rows] - centres.get(name, 0) for name in point.gates[route]])
            at = np.flatnonzero(values.any(axis=0)) if route == "habit" else slice(None)
            gated.append((at, np.ascontiguousarray(values[:, at]), np.ascontiguousarray(logs[:, at])))
        features = matrix([self.examples[name][rows] for name in point.powers])
        return _Candidates(
            gated, features, {name: self.examples[name][rows] for name in ("user_key", "hit", "stands_for")}
        )

    def fit(self, start: _Point, iterations: int) -> _Point:
        routes: dict[str, list[Term]] = {}
        for term in start.shares:
            routes.setdefault(term.route, []).append(term)
        parts = list(self.pool.map(lambda rows: self._candidates(rows, routes, start), self.parts))
        total, count = sum(float(part.user_totals.sum()) for part in parts), len(start.shares)
        pieces = [
            *([start.shares[term] for term in terms] for terms in routes.values()),
            [start.sharpness],
            list(start.powers.values()),
            *(list(start.gates[route].values()) for route in routes),
        ]
        edges, middle = np.cumsum([len(piece) for piece in pieces])[:-1], len(routes)

        def loss(point: Array) -> tuple[float, Array]:
            split = np.split(point.astype(np.float32), edges)
            arguments = (split[:middle], split[middle][0], split[middle + 1], split[middle + 2 :])
            found = np.sum(list(self.pool.map(lambda part: part.loss(*arguments), parts)), axis=0)
            # Only the ratios of the shares matter, so their sum is held at 1.
            excess, pulled = point[:count].sum() - 1, np.where(np.arange(len(point)) == count, 0, point)
            slopes = found[1:] + 2 * PRIOR * pulled
            slopes[:count] += 2 * total * excess
            return (found[0] + total * excess**2 + PRIOR * pulled @ pulled) / total, slopes / total

        first = np.concatenate(pieces)
        bounds = [(0.0, 1.0)] * count + [(0.5, 8)] + [(-4, 4)] * (len(first) - count - 1)
        best = minimize(
            loss,
            first,
            jac=True,
            method="L-BFGS-B",
            bounds=bounds,
            options={"maxiter": iterations, "maxcor": 30},
        )
        split = np.split(best.x, edges)
        shares = dict(zip((term for terms in routes.values() for term in terms), best.x[:count], strict=True))
        powers, *gates = (
            dict(zip(names, found.tolist(), strict=True))
            for names, found in zip(
                [start.powers, *map(start.gates.__getitem__, routes)], split[middle + 1 :], strict=True
            )
        )
        return _Point(shares, split[middle][0], powers, dict(zip(routes, gates, strict=True)), best.fun)

    def learned(self, point: _Point) -> Learned:
        def rounded(powers: dict[str, float], divisor: float = 1.0) -> dict[str, float]:
            return {name: round(float(power / divisor), 2) + 0.0 for name, power in powers.items()}

        gates = {route: rounded(powers) for route, powers in sorted(point.gates.items())}
        habit = gates.pop("habit", {})
        centre = sum(power * self.centres.get(name, 0) for name, power in habit.items())
        weights = {
            term: share / self.spreads[term] / np.exp(centre if term.route == "habit" else 0)
            for term, share in point.shares.items()
        }
        return Learned(
            {
                str(term.name): float(f"{weight / max(weights.values()):.3g}")
                for term, weight in weights.items()
            },
            rounded(point.powers, point.sharpness),
            {name: power for name, power in habit.items() if name not in HABIT_FEATURES},
            {name: power for name, power in habit.items() if name in HABIT_FEATURES},
            {route: gate["length"] for route, gate in gates.items() if gate},
            {str(term.name): float(share) for term, share in point.shares.items()},
        )


class _Candidates:
    """Those of some users, few enough to stay in the cache while the loss goes over them."""

    def __init__(
        self, routes: list[tuple[Array | slice, Array, Array]], logs: Array, rows: Mapping[str, Array]
    ) -> None:
        """Each route has the candidates that it reaches, its terms for them, and its gate's features."""
        self.routes, self.logs, self.stands_for, hits = routes, logs, rows["stands_for"], rows["hit"]
        _, self.starts, self.sizes = np.unique(rows["user_key"], return_index=True, return_counts=True)
        # As in nDCG, a user with many hits counts for more than one with few, but not in proportion.
        self.user_totals = np.sqrt(np.add.reduceat(hits.astype(np.float32), self.starts))
        self.chosen = hits.astype(np.float32) / np.repeat(self.user_totals, self.sizes)

    def loss(self, shares: list[Array], sharpness: float, powers: Array, gate_powers: list[Array]) -> Array:
        """Minus the log-likelihood, and then its slope in each argument."""
        sums, gated = np.zeros_like(self.chosen), []
        for (at, values, logs), own_shares, own_powers in zip(self.routes, shares, gate_powers, strict=True):
            gate = np.exp(np.clip(np.dot(own_powers, logs), -LARGEST_LOG, LARGEST_LOG)) if len(logs) else 1
            gated.append((gate, np.dot(own_shares, values) * gate))
            sums[at] += gated[-1][1]
        floored = np.maximum(sums, 0) + FLOOR
        log_sums = np.log(floored)
        rank_scores = sharpness * log_sums + np.dot(powers, self.logs)
        rank_scores -= np.repeat(np.maximum.reduceat(rank_scores, self.starts), self.sizes)
        odds = np.exp(rank_scores) * self.stands_for
        all_odds = np.add.reduceat(odds, self.starts)
        errors = odds * np.repeat(self.user_totals / all_odds, self.sizes) - self.chosen
        by_sum = errors * (sums > 0) / floored * sharpness
        both = list(zip(self.routes, gated, strict=True))
        return np.concatenate(
            [
                [
                    self.user_totals @ np.log(all_odds, dtype=float)
                    - (self.chosen * rank_scores).sum(dtype=float)
                ],
                *(values @ (by_sum[at] * gate) for (at, values, _), (gate, _) in both),
                [errors @ log_sums],
                self.logs @ errors,
                *(logs @ (by_sum[at] * part) for (at, _, logs), (_, part) in both),
            ]
        )
