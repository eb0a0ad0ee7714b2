"""Learn blends from validation trials: fit the signals once on each training part, and weigh them."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from math import ceil
from typing import Any

import numpy as np

from sqlrec.dialects import Sql
from sqlrec.execution.product import Product, TopK
from sqlrec.execution.steps import Steps
from sqlrec.models.auto.blend import blend, blend_product, stored_views, user_features_of
from sqlrec.models.auto.examples import examples_of
from sqlrec.models.auto.funnel import Funnel
from sqlrec.models.auto.funnel_judge import FunnelScorer, learned_funnel, starting_funnel
from sqlrec.models.auto.learner import learn
from sqlrec.models.auto.settings import (
    CART_TERMS,
    FIXED_FUNNEL_BOOST,
    FIXED_WEIGHTS,
    HABIT_FEATURES,
    ITEM_FEATURES,
    OTHER_SIGNALS,
    TERMS,
    TIMED_FEATURES,
    AutoSettings,
    Term,
    supported,
)
from sqlrec.models.auto.signals import Tables, fit_signals, starting_in
from sqlrec.models.auto.survey import Survey
from sqlrec.models.auto.validation import Exam, Validation
from sqlrec.models.shared.solvers import Array
from sqlrec.pipeline.model import Model
from sqlrec.pipeline.popularity import rank_popular
from sqlrec.relations import Relation

CANDIDATES = 70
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
        self, steps: Steps, exam: Exam, signals: Tables, settings: AutoSettings, names: Sequence[str]
    ) -> None:
        self.steps, self.exam, self.signals, self.names = steps, exam, signals, names
        self.user_features = user_features_of(steps, signals, settings, names, exam.batch)

    def product(self, settings: AutoSettings) -> Product:
        tables = blend(self.steps, self.signals, settings)
        return blend_product(self.steps, tables, settings, self.user_features)

    def ranked(self, settings: AutoSettings, top_k: TopK) -> Relation:
        return self.steps.top_k("ranked", self.product(settings), top_k)

    def narrowed(self, stride: int) -> "Scorer":
        """The same for one user in `stride`, with only the links that they need."""

        def some(relation: Relation) -> Relation:
            share = {"key": Sql("user_key"), "part": 0, "parts": stride}
            return self.steps.view("some", "operators/share", relation=relation, **share)

        narrow, features = copy(self), self.user_features
        people = [(route, some(relation)) for route, relation in features.people]
        narrow.user_features = replace(features, histories=some(features.histories), people=people)
        links = starting_in(self.steps, self.signals["links"], [narrow.user_features.histories])
        narrow.signals = self.signals | {"links": links}
        return narrow

    def examples(self, settings: AutoSettings, item_features: Sequence[str]) -> dict[str, Array]:
        with self.steps.temporary():
            ranked, truth = (
                self.ranked(settings, replace(self.exam.top_k, k=CANDIDATES)),
                self.exam.trial.truth,
            )
            return examples_of(
                self.steps,
                self.steps.table("candidates", "models/auto/candidates", ranked=ranked, truth=truth),
                self.user_features,
                tables=self.signals,
                likeness_power=settings.likeness_power,
                views=stored_views(self.names),
                habit_features=[
                    Sql(name) for name in HABIT_FEATURES if name != "length" and "repeats_habit" in self.names
                ],
                terms=[TERMS[name] for name in self.names if name not in OTHER_SIGNALS],
                item_features=list(map(Sql, item_features)),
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
                    # The funnel also follows links from items that weigh nothing in a history.
                    [] if "funnel" in parts else validation.histories_on(exam.data),
                )
                for exam in validation.exams
            }

            def scorers(exams: list[Exam], names: list[str]) -> list[Scorer]:
                return [Scorer(steps, exam, signals[exam.data.interactions], start, names) for exam in exams]

            of_users = scorers(validation.exams, self.names)
            best = self._learned(
                of_users, start, [ceil(sum(exam.users for exam in validation.exams) / FIRST_USERS), 1]
            )
            if "funnel" in parts and validation.of_target:
                best = self._with_funnel(of_users, best)
            if not validation.carts:
                return best
            cart_start = replace(start, weights=supported(FIRST_CART_WEIGHTS, parts))
            cart = self._learned(
                scorers(validation.carts, self.cart_names), cart_start, [1], CART_BOOST_SHARE
            )
        both = replace(best.settings, cart_weights=cart.settings.weights, cart_boosts=cart.settings.boosts)
        return replace(best, settings=both, cart_ndcg=cart.ndcg)

    def _suited(self) -> dict[str, Any]:
        """How to weigh a history in this kind of log. None is the usual way."""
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
    ) -> Attempt:
        """Each round adds the candidates of the blend before it, for one user in its stride.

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
        del parts
        with self.steps.temporary():
            lists = [scorer.narrowed(1).ranked(settings, scorer.exam.top_k) for scorer in scorers]
            return Attempt(settings, self._ndcg([scorer.exam for scorer in scorers], lists), shares)

    def _with_funnel(self, scorers: list[Scorer], best: Attempt) -> Attempt:
        steps, settings, exams = self.steps, best.settings, self.validation.exams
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
            ndcg = self._ndcg(exams, [each.ranked(settings) for each in on_top])
        return replace(best, settings=settings, ndcg=ndcg)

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
