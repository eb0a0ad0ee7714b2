"""Choose on a validation part of the events, and say what was chosen."""

import random
from dataclasses import dataclass, replace
from typing import Any

from sqlrec.execution.steps import Steps
from sqlrec.models.auto.judge import Attempt, Judge
from sqlrec.models.auto.settings import TERMS, AutoSettings
from sqlrec.models.auto.survey import Survey
from sqlrec.models.auto.validation import validation
from sqlrec.pipeline.interactions import Data
from sqlrec.pipeline.model import Model
from sqlrec.pipeline.notices import quiet

# A smaller gap is within what the choice of validation users makes.
CLEAR_LOSS = 0.95
#: Each signal, in the words that a build prints.
MEANINGS = {
    "ease": "items that predict each other",
    "graph": "items that share users",
    "walk": "items two links away",
    "lately": "what similar users took lately",
    "together": "items that share baskets",
    "sequence": "what comes next",
    "next": "the very next step",
    "onward": "what comes after that",
    "content": "similar descriptions",
    "meaning": "similar vectors",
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
        meanings = MEANINGS | best.settings.own_signals
        mix = [
            f"{meanings[name]} ({shares[name]:.0%})"
            for name in sorted(shares, key=lambda name: -shares[name])
        ]
        listed = " and ".join(filter(None, [", ".join(mix[:-1]), *mix[-1:]]))
        funnel = ", and learned how each type of event leads to the target" if best.settings.funnel else ""
        return (
            f"{'popular over ' * best.settings.as_popular}{f'a blend of {listed}' if mix else 'its starting blend'}"
            f"{funnel}. "
            f"Tried on {self.users:,} users ({self.split}), the blend scores {best.ndcg:.3f} in nDCG@{self.n}, "
            f"against {self.popular_ndcg:.3f} for best-sellers."
        ) + (
            ""
            if best.cart_ndcg is None
            else f" The blend for carts scores {best.cart_ndcg:.3f} on held-out baskets."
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
    steps = steps.within("validation")
    with quiet(), validation(steps, data, model, found) as held_out:
        if not held_out:
            return None
        judge = Judge(steps, held_out, model, found)
        attempts = [judge.attempt(settings) for settings in tried]
        users = sum(exam.users for exam in held_out.exams)
        return Outcome(attempts, judge.popular(), held_out.split, users, held_out.exams[0].trial.n)
