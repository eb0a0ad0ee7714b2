"""Choose on a validation part of the events: hold it out, fit the signals on the rest, and learn their blend."""

import logging
import random
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from math import ceil
from typing import Any

from sqlrec.config import Rules
from sqlrec.dialects import Sql
from sqlrec.errors import EngineError, SqlrecError
from sqlrec.execution.product import TopK
from sqlrec.execution.steps import Steps
from sqlrec.models.auto.blend import blend, blend_product, fit_signals, user_features_of
from sqlrec.models.auto.settings import (
    FIXED_WEIGHTS,
    ITEM_FEATURES,
    OTHER_SIGNALS,
    TERMS,
    TRENDS,
    AutoSettings,
    supported,
)
from sqlrec.models.auto.survey import Survey
from sqlrec.pipeline.interactions import Data
from sqlrec.pipeline.model import Model
from sqlrec.pipeline.popularity import rank_popular
from sqlrec.pipeline.split_options import Split
from sqlrec.pipeline.splits import make_folds
from sqlrec.pipeline.trial import Training, Trial

log = logging.getLogger("sqlrec")

LEAST_INTERACTIONS = 5_000
LEAST_USERS = 200
MOST_USERS = 6_000
MOST_EVENTS = 1_500_000
# A smaller gap is within what the choice of validation users makes.
CLEAR_LOSS = 0.95
TIME_SHARE = 0.12
RANDOM_SHARE = 0.15
MOST_LAST_STEPS = 5
CANDIDATES = 100
LONGEST_JUDGED = 50
# Each round learns from the candidates of the blend before it.
ROUNDS = 2
#: The blend that finds the first candidates gives every kind of signal a chance.
FIRST_WEIGHTS = FIXED_WEIGHTS | {
    "graph": 0.15,
    "graph_latest": 0.05,
    "ease": 1.0,
    "ease_sharp": 1.0,
    "sequence_latest": 0.7,
    "trending": 0.3,
}
FIRST_BOOSTS = {"trend": 0.5}
#: Each signal, in the words that a build prints.
MEANINGS = {
    "ease": "items that predict each other",
    "graph": "items that share users",
    "sequence": "what comes next",
    "onward": "what comes after that",
    "content": "similar descriptions",
    "repeats": "the user's own items",
    "similar_users": "similar users",
    "friends": "friends",
    "trending": "what is trending",
}
#: What `tune` draws from.
RANGES: dict[str, list[Any]] = {
    "ease_ridge": [5.0, 10.0, 22.0, 45.0, 100.0],
    "ease_dropout": [0.5, 1.5, 3.0, 6.0],
    "ease_degree_power": [0.15, 0.35, 0.55, 0.75],
    "ease_popularity_power": [0.1, 0.2, 0.3],
    "graph_from_power": [0.4, 0.55, 0.7],
    "graph_to_power": [0.15, 0.3, 0.45],
    "graph_degree_power": [0.3, 0.6, 1.0],
    "sequence_window": [2, 5, 10],
    "sequence_backward": [0.0, 0.3, 0.6],
}


@dataclass(frozen=True)
class Attempt:
    settings: AutoSettings
    ndcg: float
    #: Each term's share of the blend.
    shares: dict[str, float]


@dataclass(frozen=True)
class Outcome:
    attempts: list[Attempt]
    popular_ndcg: float
    #: The split in words, how many users were judged, and at what length of list.
    split: str
    users: int
    n: int

    @property
    def best(self) -> Attempt:
        best = max(self.attempts, key=lambda attempt: attempt.ndcg)
        if best.ndcg < CLEAR_LOSS * self.popular_ndcg:
            return replace(best, settings=replace(best.settings, as_popular=True))
        return best

    def __str__(self) -> str:
        best, shares = self.best, dict[str, float]()
        for name, share in best.shares.items():
            shares[TERMS[name].signal] = shares.get(TERMS[name].signal, 0) + share
        mix = [
            f"{MEANINGS[name]} ({shares[name]:.0%})"
            for name in sorted(shares, key=lambda name: -shares[name])
        ]
        listed = " and ".join(filter(None, [", ".join(mix[:-1]), *mix[-1:]]))
        return (
            f"{'popular over ' * best.settings.as_popular}{f'a blend of {listed}' if mix else 'its starting blend'}. "
            f"Tried on {self.users:,} users ({self.split}), the blend scores {best.ndcg:.3f} in nDCG@{self.n}, "
            f"against {self.popular_ndcg:.3f} for best-sellers."
        )


def variations(start: AutoSettings, parts: list[str], trials: int, seed: int) -> list[AutoSettings]:
    """`start`, and seeded draws of the settings that it leaves at their defaults."""
    chance, usual = random.Random(seed), AutoSettings()
    free = {
        name: values
        for name, values in RANGES.items()
        if name.split("_")[0] in parts and getattr(start, name) == getattr(usual, name)
    }
    draws = [{name: chance.choice(values) for name, values in free.items()} for _ in range(trials - 1)]
    return [replace(start, **draw) for draw in [{}, *draws]]


def choose(
    steps: Steps, data: Data, model: Model, found: Survey, tried: list[AutoSettings]
) -> Outcome | None:
    """Learn a blend for each of `tried`. None if the data is too small to tell blends apart."""
    if found.interactions < LEAST_INTERACTIONS:
        return None
    steps, source = steps.within("validation"), data.source
    rules = Rules(repeats=model.repeats, exclude_users=list(data.encoding.excluded_users))
    with steps.temporary(), _quiet():
        if (stride := ceil((data.event_count or 0) / MOST_EVENTS)) > 1:
            sampled = steps.table(
                "sampled_events",
                "models/auto/sampled_events",
                events=source.events,
                users=data.everyone.users,
                has_users=source.shape.user,
                stride=stride,
            )
            source = replace(source, events=sampled)
        for split in _splits(data, found, model.repeats):
            with steps.temporary():
                try:
                    fold = next(make_folds(steps, source, split, model.events, model.repeats))
                    trial = Trial(
                        steps, Training(steps, fold, rules), model.events, min(model.n, LONGEST_JUDGED)
                    )
                except EngineError:
                    raise
                except SqlrecError:
                    # This split leaves nothing to learn from, or no one to judge.
                    continue
                trial.judged = trial.of_users(steps, trial.judged, trial.sample(steps, MOST_USERS))
                if (users := steps.count(trial.judged)) >= LEAST_USERS:
                    judge = _Judge(steps, trial, model, found)
                    attempts = [judge.attempt(settings) for settings in tried]
                    return Outcome(attempts, judge.popular(), fold.description, users, trial.n)
    return None


def obstacle(data: Data, model: Model, found: Survey) -> str:
    """Why `choose` gave nothing."""
    if not any(_splits(data, found, model.repeats)):
        return "with --repeats, it takes times or baskets to tell that an item came back"
    return f"it takes {LEAST_INTERACTIONS:,} interactions, and {LEAST_USERS} users with something to hold out"


def _splits(data: Data, found: Survey, repeats: bool) -> Iterator[Split]:
    """The splits to try, from the one that is most like real use."""
    if "latest" in found.parts:
        yield Split("time", TIME_SHARE)
        yield Split(
            "last", last=max(1, min(round(TIME_SHARE * found.interactions / found.users), MOST_LAST_STEPS))
        )
    # Without baskets, a random split could never show that a repeat is a hit.
    if not repeats or data.encoding.shape.basket:
        yield Split("random", RANDOM_SHARE)


@contextmanager
def _quiet() -> Iterator[None]:
    """Notices about the validation part would repeat, or contradict, those about the whole."""

    def is_timing(record: logging.LogRecord) -> bool:
        return record.levelno <= logging.DEBUG

    log.addFilter(is_timing)
    try:
        yield
    finally:
        log.removeFilter(is_timing)


class _Judge:
    def __init__(self, steps: Steps, trial: Trial, model: Model, found: Survey) -> None:
        self.steps, self.trial, self.model, self.found = steps, trial, model, found
        everyone = trial.data.everyone
        self.batch = trial.narrowed(steps, everyone, trial.of_users(steps, everyone.users, trial.judged))
        self.top_k = TopK(trial.n, excluded=None if model.repeats else self.batch.seen)
        self.names = [
            str(name)
            for name, term in TERMS.items()
            if {term.signal, term.view} <= set(found.parts)
            # Beside the shapes of ease, those of the graph add nothing.
            and not ("ease" in found.parts and term.signal == "graph" and term.shape)
        ]
        self.item_features = [
            feature for feature in ITEM_FEATURES if feature not in TRENDS or "trending" in found.parts
        ]

    def popular(self) -> float:
        return self._ndcg(rank_popular(self.steps, self.trial.data.items, self.batch.users, self.top_k))

    def attempt(self, settings: AutoSettings) -> Attempt:
        # This brings in numpy and scipy, which no other command should wait for.
        from sqlrec.models.auto.learner import learn

        steps, shares = self.steps, dict[str, float]()
        settings = replace(
            settings,
            weights=supported(FIRST_WEIGHTS, self.found.parts),
            boosts={
                feature: power for feature, power in FIRST_BOOSTS.items() if feature in self.item_features
            },
            trend_days=self.found.trend_days,
        )
        with steps.temporary():
            signals = fit_signals(steps, self.trial.data, settings, self.names, self.model.resolve)
            user_features = user_features_of(steps, signals, settings, self.names, self.batch)

            def ranked(settings: AutoSettings, top_k: TopK) -> Sql:
                product = blend_product(steps, blend(steps, signals, settings), settings, user_features)
                return steps.top_k("ranked", product, top_k)

            for _ in range(ROUNDS):
                with steps.temporary():
                    examples = steps.arrays(
                        "models/auto/examples",
                        ranked=ranked(settings, replace(self.top_k, k=CANDIDATES)),
                        truth=self.trial.truth,
                        tables=signals,
                        histories=user_features.histories,
                        people=user_features.people,
                        terms=[TERMS[name] for name in self.names if name not in OTHER_SIGNALS],
                        item_features=list(map(Sql, self.item_features)),
                    )
                if (
                    len(examples["hit"])
                    and (learned := learn(examples, self.names, self.item_features, steps.threads()))[0]
                ):
                    weights, boosts, shares = learned
                    settings = replace(settings, weights=weights, boosts=boosts)
            return Attempt(settings, self._ndcg(ranked(settings, self.top_k)), shares)

    def _ndcg(self, lists: Sql) -> float:
        accuracy = self.trial.accuracy(self.steps, lists)
        return float(self.steps.rows("models/auto/mean_ndcg", accuracy=accuracy).values[0][0])
