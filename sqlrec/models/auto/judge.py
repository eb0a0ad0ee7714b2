"""Learn blends from validation trials: fit the signals once on each training part, and weigh them."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from math import ceil
from typing import Any

import numpy as np

from sqlrec.execution.product import TopK
from sqlrec.execution.steps import Steps
from sqlrec.models.auto.blend import blend, blend_product, user_features_of
from sqlrec.models.auto.examples import examples_of
from sqlrec.models.auto.funnel import Funnel
from sqlrec.models.auto.funnel_judge import FunnelScorer, learned_funnel, starting_funnel
from sqlrec.models.auto.learner import learn
from sqlrec.models.auto.settings import (
    CART_TERMS,
    FIXED_FUNNEL_BOOST,
    FIXED_WEIGHTS,
    ITEM_FEATURES,
    TERMS,
    TIMED_FEATURES,
    AutoSettings,
    Term,
    supported,
)
from sqlrec.models.auto.signals import Signals, fit_signals
from sqlrec.models.auto.survey import Survey
from sqlrec.models.auto.validation import Exam, Validation
from sqlrec.models.shared.solvers import Array
from sqlrec.pipeline.model import Model
from sqlrec.pipeline.popularity import rank_popular
from sqlrec.relations import Relation

CANDIDATES = 70
#: Past this many of them, one miss in so many is learned from.
LEADERS, MISS_STRIDE = 20, 4
# The first round only has to find a blend whose candidates are worth learning from.
FIRST_USERS = 2_000
# At their full power, the boosts put this week's hit in a quarter of all carts' lists, and gain almost nothing.
CART_BOOST_SHARE = 0.5
#: The blends that find the first candidates give every kind of signal a chance.
FIRST_WEIGHTS = {name: weight for name, weight in FIXED_WEIGHTS.items() if "repeats" not in name} | {
    "repeats_habit": 2.0,
    "walk_broad": 0.1,
    "lately": 0.1,
    "next_latest": 0.5,
    "onward_latest": 0.2,
    "graph": 0.15,
    "graph_latest": 0.05,
    "ease": 1.0,
    "ease_sharp": 1.0,
    "sequence_latest": 0.7,
    "trending": 0.3,
}
FIRST_CART_WEIGHTS = {"together": 1.0, "ease": 1.0, "content": 0.1}
FIRST_BOOSTS = {"trend": 0.5, "inflow": -0.1}
FIRST_HABITS = {"item_count": 1.0}
# Where items come one at a time, the last says far more than the one before it.
STEPWISE_DECAY = 0.25
# A session is so short that the usual decay would weigh all of it alike.
SESSION_DECAY = 0.6
# Where histories are short, the few long ones hold much of what is known.
SPARSE_DEGREE_POWER = 0.3
# A few users who are much alike say more than many who are a little.
LIKENESS_POWER = 2.0


@dataclass(frozen=True)
class Attempt:
    settings: AutoSettings
    ndcg: float
    #: Each term's share of the blend.
    shares: dict[str, float]
    #: Of the blend for carts, where that was learned too.
    cart_ndcg: float | None = None


class Scorer:
    """One exam, with what any blend of the terms in `names` needs to sit it."""

    def __init__(
        self, steps: Steps, exam: Exam, signals: Signals, settings: AutoSettings, names: Sequence[str]
    ) -> None:
        self.steps, self.exam, self.signals, self.names = steps, exam, signals, names
        self.user_features = user_features_of(steps, signals.tables, settings, names, exam.batch)

    def ranked(self, settings: AutoSettings, top_k: TopK) -> Relation:
        tables = blend(self.steps, self.signals, settings, for_one_use=True)
        return self.steps.top_k(
            "ranked", blend_product(self.steps, tables, settings, self.user_features), top_k
        )

    def narrowed(self, stride: int) -> "Scorer":
        """The same for one user in `stride`, with only the links that they need."""
        some = partial(self.steps.share, "user_key", 0, stride)
        narrow, histories = copy(self), some(self.user_features.histories)
        people = [(route, some(relation)) for route, relation in self.user_features.people]
        narrow.user_features = replace(self.user_features, histories=histories, people=people)
        links = {
            name: self.steps.view("starting_in", "models/auto/starting_in", links=links, histories=histories)
            for name, links in self.signals.links.items()
        }
        narrow.signals = replace(self.signals, links=links)
        return narrow

    def examples(self, settings: AutoSettings, item_features: Sequence[str]) -> dict[str, Array]:
        steps = self.steps
        with steps.temporary():
            ranked = self.ranked(settings, replace(self.exam.top_k, k=CANDIDATES))
            candidates = steps.table(
                "candidates",
                "models/auto/candidates",
                ranked=ranked,
                truth=self.exam.trial.truth,
                leaders=LEADERS,
                stride=MISS_STRIDE,
            )
            return examples_of(
                steps, candidates, self.signals, self.user_features, settings, self.names, item_features
            )


class Judge:
    def __init__(self, steps: Steps, validation: Validation, model: Model, found: Survey) -> None:
        self.steps, self.validation, self.model, self.found = steps, validation, model, found
        # A basket has no order, and what follows it is weeks away.
        self.is_stepwise = "next" in found.parts and "together" not in found.parts
        usable = [str(name) for name, term in TERMS.items() if self._is_worth_trying(term)]
        self.names = [name for name in usable if TERMS[name].signal != "together"]
        self.cart_names = [name for name in usable if name in CART_TERMS and validation.carts]
        self.item_features = [
            feature
            for feature in ITEM_FEATURES
            if (feature not in TIMED_FEATURES or "trending" in found.parts)
            # Where items last, their age tells of the season that was held out, and misleads in the next.
            and (feature != "age" or "short_lived" in found.parts)
            and (feature != "predictability" or "ease" in found.parts)
            and (feature != "repurchase" or {"repeats", "frequent"} <= set(found.parts))
        ]

    def _is_worth_trying(self, term: Term) -> bool:
        parts = self.found.parts
        if not {term.signal, term.view} <= set(parts):
            return False
        if term.signal == "repeats":
            return term.view == "habit"
        if term.signal == "next":
            return self.is_stepwise and term.view == "latest"
        # Beside the shapes of ease, those of the graph add nothing.
        if term.signal == "graph" and term.shape and "ease" in parts:
            return False
        if term.view == "short":
            # A short history needs many weak links.
            return "latest" not in parts and (term.shape == "broad" or term.signal in ("graph", "walk"))
        if term.signal == "lately":
            # In a session, the very next step says all that it would.
            return "sessions" not in parts and term.view in ("all", "recent")
        # Beside a user's own items, similar users gained nothing.
        return term.signal != "similar_users" or "habit" not in parts

    def popular(self) -> float:
        exams = self.validation.exams
        lists = [rank_popular(self.steps, exam.data.items, exam.batch.users, exam.served) for exam in exams]
        return self._ndcg(exams, lists)

    def attempt(self, settings: AutoSettings) -> Attempt:
        steps, validation, parts = self.steps, self.validation, self.found.parts
        start = replace(
            settings,
            weights={
                name: weight for name, weight in supported(FIRST_WEIGHTS, parts).items() if name in self.names
            },
            boosts={
                feature: power for feature, power in FIRST_BOOSTS.items() if feature in self.item_features
            },
            habits=FIRST_HABITS,
            trend_days=self.found.trend_days,
            **{name: value for name, value in self._suited().items() if getattr(settings, name) is None},
        )
        with steps.temporary():
            # What a cache held would be freed with this attempt.
            signals = {
                exam.data.interactions: fit_signals(
                    steps,
                    replace(exam.data, cache={}),
                    start,
                    self.names + self.cart_names,
                    self.model.resolve,
                )
                for exam in validation.exams
            }

            def scorers(exams: list[Exam], names: list[str]) -> list[Scorer]:
                return [Scorer(steps, exam, signals[exam.data.interactions], start, names) for exam in exams]

            of_users = scorers(validation.exams, self.names)
            first_stride = ceil(sum(exam.users for exam in validation.exams) / FIRST_USERS)
            best, shares = self._learned(of_users, start, [first_stride, 1])
            if "funnel" in parts and validation.of_target:
                best, ndcg = self._with_funnel(of_users, best)
            else:
                ndcg = self._ndcg_of(of_users, best)
            if not validation.carts:
                return Attempt(best, ndcg, shares)
            of_carts = scorers(validation.carts, self.cart_names)
            cart_start = replace(start, weights=supported(FIRST_CART_WEIGHTS, parts))
            cart, _ = self._learned(of_carts, cart_start, [1], CART_BOOST_SHARE)
            both = replace(best, cart_weights=cart.weights, cart_boosts=cart.boosts)
            return Attempt(both, ndcg, shares, self._ndcg_of(of_carts, cart))

    def _suited(self) -> dict[str, Any]:
        """What suits this kind of log. None is the usual way."""
        parts = self.found.parts
        return {
            "latest_decay": STEPWISE_DECAY if self.is_stepwise else None,
            "recent_decay": SESSION_DECAY if "sessions" in parts else None,
            "graph_degree_power": SPARSE_DEGREE_POWER
            if "walk" in parts and "together" not in parts
            else None,
            "likeness_power": LIKENESS_POWER,
        }

    def _learned(
        self, scorers: list[Scorer], settings: AutoSettings, strides: list[int], boost_share: float = 1.0
    ) -> tuple[AutoSettings, dict[str, float]]:
        """A blend, and its terms' shares.

        Each round adds the candidates of the blend before it, for one user in its stride.
        The earlier ones stay, or a round would forget why the round before had turned those items down.
        """
        shares: dict[str, float] = {}
        parts: list[dict[str, Array]] = []
        for stride in strides:
            parts += [scorer.narrowed(stride).examples(settings, self.item_features) for scorer in scorers]
            parts = [_stacked(parts)]
            if not len(parts[0]["hit"]):
                continue
            terms = [TERMS[name] for name in scorers[0].names]
            if found := learn(parts[0], terms, self.item_features, self.steps.threads()):
                learned = found._asdict()
                shares = learned.pop("shares")
                learned["boosts"] = {feature: power * boost_share for feature, power in found.boosts.items()}
                settings = replace(settings, **learned)
        return settings, shares

    def _ndcg_of(self, scorers: list[Scorer], settings: AutoSettings) -> float:
        with self.steps.temporary():
            lists = [scorer.narrowed(1).ranked(settings, scorer.exam.top_k) for scorer in scorers]
            return self._ndcg([scorer.exam for scorer in scorers], lists)

    def _with_funnel(self, scorers: list[Scorer], settings: AutoSettings) -> tuple[AutoSettings, float]:
        steps, exams = self.steps, self.validation.exams
        if not (is_given := bool(settings.funnel)):
            funnel = starting_funnel(steps, exams[0].data)
            settings = replace(settings, funnel=funnel, funnel_boost=FIXED_FUNNEL_BOOST)
        with steps.temporary():
            on_top = []
            for scorer in scorers:
                tables = blend(steps, scorer.signals, settings)
                product = blend_product(steps, tables, settings, scorer.user_features)
                on_top.append(FunnelScorer(steps, scorer.exam, settings, product, tables["boosts"]))
            if not is_given:
                settings = learned_funnel(Funnel(steps, settings), [each.examples() for each in on_top])
            return settings, self._ndcg(exams, [each.ranked(settings) for each in on_top])

    def _ndcg(self, exams: list[Exam], lists: list[Relation]) -> float:
        total = 0.0
        for exam, listed in zip(exams, lists, strict=True):
            accuracy = exam.trial.accuracy(self.steps, listed)
            total += exam.users * float(
                self.steps.rows("models/auto/mean_ndcg", accuracy=accuracy).values[0][0]
            )
        return total / sum(exam.users for exam in exams)


def _stacked(parts: list[dict[str, Array]]) -> dict[str, Array]:
    """The examples of several exams and rounds as one set, in which no two parts share a user. It uses them up."""
    before = 0
    for part in parts:
        part["user_key"] = part["user_key"].astype(np.int64) + before
        before = part["user_key"].max(initial=before) + 1
    return {name: np.concatenate([part.pop(name) for part in parts]) for name in list(parts[0])}
