"""With its weights given, auto scores as its formulas say."""

import numpy as np
import pandas as pd
import pytest

from tests.helpers import events


@pytest.mark.parametrize(
    ("habits", "milk", "lamp"),
    [
        ({"item_count": 1, "steps_back": -1}, 3 / 2, 1),
        ({"is_latest": 1, "time_back": -1}, 1 / (1 + 4 / 2), np.e),
        ({"top_count": 1, "mean_count": 2, "latest_count": 3}, 3 * 2**2, 3 * 2**2),
        ({"length": 1, "steps": 2}, 5 / 13 * 2**2, 5 / 13 * 2**2),
    ],
)
def test_a_habit_is_a_product_of_powers(rec, habits, milk, lamp):
    rows = [("me", "milk", 0), ("me", "milk", 1), ("me", "milk", 2), ("me", "lamp", 6), ("u1", "lamp", 0)]
    log = pd.DataFrame(rows, columns=["user_id", "item_id", "timestamp"])
    log.timestamp = 1_600_000_000 + 86_400 * log.timestamp
    settings = {"weights": {"repeats_habit": 1, "graph": 1e-9}, "habits": habits, "trend_days": 2}
    rec.build(log, model="auto", settings=settings, repeats=True)
    scores = rec.recommend("me").set_index("item_id").score * 2**0.5
    assert scores.to_dict() == pytest.approx({"milk": milk, "lamp": lamp}, rel=1e-5)


def test_links_walks_lengths_and_boosts_match_dense_algebra(rec):
    has = np.random.default_rng(0).random((40, 12)) < 0.25
    has = has[has.any(axis=1)].astype(float)
    users, sizes = has.sum(axis=0), has.sum(axis=1)

    def unit(links):
        np.fill_diagonal(links, 0)
        return links / np.average(links.max(axis=1), weights=users + 1)

    def relative(values):
        return values / np.average(values, weights=users + 1) + 0.02

    graph = unit(has.T @ (has / sizes[:, None] ** 0.6) / np.outer(users**0.55, users**0.3))
    walk = graph @ graph * (1 - np.eye(12))
    walk = unit(walk / walk.max(axis=1, keepdims=True))
    boosts = relative(users @ graph / users) ** -0.5 * relative((graph**2).sum(axis=1)) ** 0.25
    shortness = (13 / (sizes[:, None] + 3)) ** (1 - 0.3)
    expected = (has @ graph + 0.5 * shortness * (has @ walk)) / sizes[:, None] ** 0.5 * boosts
    settings = {
        "weights": {"graph": 1, "walk_short": 0.5},
        "boosts": {"inflow": -0.5, "cohesion": 0.25},
        "length_powers": {"short": 0.3},
    }
    rec.build(pd.DataFrame(np.argwhere(has), columns=["user_id", "item_id"]), model="auto", settings=settings)
    found = rec.query(
        "select user_id::int as u, item_id::int as i, score from recommendations where source = 'auto'"
    )
    assert len(found) > 200
    # Each unit is rounded to 1%.
    assert found.score.to_numpy() == pytest.approx(expected[found.u, found.i], rel=0.012)


def test_next_counts_a_step_from_an_item_that_the_user_later_went_back_to(rec):
    rows = [("u1", item, step) for step, item in enumerate("abcda")] + [("me", "a", 4)]
    log = pd.DataFrame(rows, columns=["user_id", "item_id", "timestamp"])
    log.timestamp += 1_600_000_000
    rec.build(log, model="auto", settings={"weights": {"next_latest": 1}})
    assert rec.recommend("me").query("source == 'auto'").item_id.tolist() == ["b"]


def test_ease_prefers_what_went_with_an_item_lately(rec):
    rows = [
        (f"{item}{user}", each, 1_600_000_000 + 86_400 * day)
        for item, users, day in (("parasol", 4, 0), ("scarf", 3, 200))
        for user in range(users)
        for each in ("hat", item)
    ]
    log = pd.DataFrame(rows, columns=["user_id", "item_id", "timestamp"])
    rec.build(log.assign(basket_id=log.user_id), model="auto", settings={"weights": {"ease": 1}})
    assert rec.recommend(item="hat").item_id.tolist() == ["scarf", "parasol"]


def test_lately_fades_with_the_age_of_the_candidate_and_not_of_the_history_item(rec):
    rows = [("u1", "hat", 0), ("u1", "scarf", 20), ("u2", "hat", 18), ("u2", "parasol", 18), ("u3", "hat", 1)]
    log = pd.DataFrame([*rows, ("u3", "fan", 1)], columns=["user_id", "item_id", "timestamp"])
    log.timestamp = 1_600_000_000 + 86_400 * log.timestamp
    rec.build(log, model="auto", settings={"weights": {"lately": 1}, "trend_days": 2})
    scores = rec.recommend(item="hat").query("source == 'auto'").set_index("item_id").score
    # The parasol is one half-life old, and each link is divided by (its item's heat + 0.5)^0.3.
    assert (scores / scores.scarf).to_dict() == pytest.approx({"scarf": 1, "parasol": 0.5 * 1.5**0.3})


def test_likeness_power_widens_the_lead_of_the_closest_user(rec):
    rec.load(events("me:a,b,c,d twin:a,b,c,d,x p:a,y q:b,y r:c,y"))
    ratios = []
    for power in (1, 2):
        settings = {"weights": {"similar_users": 1, "graph": 1e-9}, "likeness_power": power}
        rec.build(model="auto", settings=settings)
        scores = rec.recommend("me").set_index("item_id").score
        ratios.append(scores.x / scores.y)
    # The twin shares 4 of 5 items, and the others 1 of 2. d has 2 users where the rest have 3, so it says more.
    likeness = (3 + 1.5**0.5) / 5**0.5 / (1 / 2**0.5)
    assert ratios[1] / ratios[0] == pytest.approx(likeness, rel=1e-4)
