"""The learner finds the weights behind choices that a known blend made."""

import numpy as np
import pytest

from sqlrec.models.auto.learner import learn
from sqlrec.models.auto.settings import TERMS


def learned_from(rank_scores, terms, stands_for=1, kept=True, **features):
    """What is learned where each row of candidates is a user, who takes the one with the best score."""
    columns = {f"{name}_term": values for name, values in terms.items()} | features
    columns["hit"] = rank_scores == rank_scores.max(axis=1, keepdims=True)
    columns["user_key"] = np.indices(rank_scores.shape)[0]
    columns["stands_for"] = stands_for
    kept = columns["hit"] | kept
    examples = {name: np.broadcast_to(values, kept.shape)[kept] for name, values in columns.items()}
    return learn(examples, [TERMS[name] for name in terms], ["trend"])


@pytest.mark.parametrize("stride", [1, 4])
def test_the_learner_recovers_the_blend_that_made_the_choices_even_from_a_sample_of_weak_misses(stride):
    random, shape = np.random.default_rng(0), (6_000, 20)
    strong, weak, noise = random.exponential(1, (3, *shape))
    trend, length = random.normal(size=shape), random.normal(size=(shape[0], 1))
    sums = strong + 0.4 * weak * np.exp(-0.7 * length)
    terms = {"graph": strong, "graph_recent": weak, "ease": noise, "walk": 0 * noise}
    rank_scores = 2 * (np.log(sums) + 0.3 * trend) + random.gumbel(size=shape)
    stands_for = np.where(strong > 2, 1, stride)
    kept = random.random(shape) < 1 / stands_for
    found = learned_from(rank_scores, terms, stands_for, kept, trend=trend, length=length)
    assert found.weights == pytest.approx({"graph": 1, "graph_recent": 0.4}, abs=0.05)
    assert found.boosts == pytest.approx({"trend": 0.3}, abs=0.03)
    assert found.length_powers == pytest.approx({"recent": -0.7}, abs=0.07)


def test_the_learner_recovers_what_only_repeats_are_multiplied_by():
    random, shape = np.random.default_rng(0), (4_000, 20)
    graph, trend, count = random.exponential(1, shape), random.normal(size=shape), random.random(shape) * 2
    had = random.random(shape) < 0.3
    sums = graph + 0.8 * had * np.exp(0.6 * trend + 0.9 * count)
    terms = {"graph": graph, "repeats_habit": 1.0 * had}
    found = learned_from(2 * np.log(sums) + random.gumbel(size=shape), terms, trend=trend, item_count=count)
    assert found.weights == pytest.approx({"graph": 1, "repeats_habit": 0.8}, abs=0.1)
    assert found.repeat_boosts == pytest.approx({"trend": 0.6}, abs=0.07)
    assert found.habits == pytest.approx({"item_count": 0.9}, abs=0.07)
    assert found.boosts == pytest.approx({"trend": 0}, abs=0.05)


def test_a_costly_signal_is_dropped_where_a_cheap_one_says_as_much():
    random, shape = np.random.default_rng(0), (2_000, 10)
    links = random.exponential(1, shape)
    rank_scores = 2 * np.log(links) + random.gumbel(size=shape)
    assert set(learned_from(rank_scores, {"graph": links, "ease": links}, trend=0).weights) == {"graph"}


def test_where_only_repeats_predict_a_signal_stays_for_similar_items():
    random, shape = np.random.default_rng(0), (2_000, 10)
    hit = 1.0 * (np.indices(shape)[1] == 0)
    terms = {"repeats_habit": hit, "graph": random.random(shape) * (1 - hit)}
    assert set(learned_from(hit, terms, trend=0).weights) == {"repeats_habit", "graph"}
