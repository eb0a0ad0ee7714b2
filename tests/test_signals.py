"""ease, sequence and trending, against textbook formulas and sums done on paper."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from sqlrec.errors import SqlrecError
from tests.helpers import events, random_events

DAY = 86_400
START = 1_700_000_000


def timed(text):
    """As `events`, with the day in the place of the rating."""
    rows = events(text)
    return rows.assign(timestamp=(START + rows.pop("rating") * DAY).astype(int))


def scores(rec, select):
    return {(first, second): score for first, second, score in rec.query(select).values.tolist()}


def listed(rec):
    return scores(rec, "select user_id, item_id, score from recommendations where source <> 'popular'")


def similar(rec):
    return scores(rec, "select item_id, similar_id, score from similar_items")


def regressed(log, ridge, dropout, degree_power, popularity_power):
    """The positive scores of unseen items, by one ridge regression for each item on all the others."""
    table = pd.crosstab(log.user_id, log.item_id).clip(upper=1)
    matrix = table.to_numpy(float)
    gram = matrix.T @ (matrix / matrix.sum(axis=1, keepdims=True) ** degree_power)
    penalized = gram + np.diag(ridge + dropout * gram.diagonal())
    weights, sizes = np.zeros_like(gram), matrix.sum(axis=0)
    for item in range(len(gram)):
        rest = np.arange(len(gram)) != item
        weights[rest, item] = np.linalg.solve(penalized[np.ix_(rest, rest)], gram[rest, item])
    totals = matrix @ (weights * np.divide.outer(sizes, sizes) ** popularity_power) * (1 - matrix)
    return {(table.index[u], table.columns[i]): totals[u, i] for u, i in np.argwhere(totals > 1e-7)}


@pytest.mark.parametrize(
    "settings",
    [
        {"ridge": 5, "dropout": 0, "degree_power": 0, "popularity_power": 0},
        {"ridge": 2, "dropout": 1.5, "degree_power": 0.4, "popularity_power": 0.2},
    ],
)
def test_ease_is_one_ridge_regression_for_each_item(rec, settings):
    log = random_events(3)
    rec.build(log, model="ease", settings=settings, n=25)
    assert listed(rec) == pytest.approx(regressed(log, **settings), abs=1e-6)


def test_blocks_lose_nothing_when_each_holds_a_whole_cluster(rec):
    shops = [random_events(seed, users=20, items=4, rows=50) + f"-{seed}" for seed in range(8)]
    log, settings = pd.concat(shops), {"ridge": 2, "dropout": 1, "degree_power": 0.3, "popularity_power": 0.2}
    rec.build(log, model="ease", settings=settings | {"block_size": 16}, n=6)
    assert log.item_id.nunique() > 16
    assert listed(rec) == pytest.approx(regressed(log, **settings), abs=1e-6)


def test_ease_keeps_the_weights_of_largest_size_whatever_their_sign():
    from sqlrec.models.ease.ridge import solve

    matrix = np.random.default_rng(0).random((30, 12)) < 0.4
    users, items = np.nonzero(matrix)
    entries = {"user_key": users, "item_key": items, "weight": np.ones(len(users))}
    every, kept = (pd.DataFrame(solve(entries, {}, ridge=1, dropout=0, block_size=20, k=k)) for k in (12, 3))
    largest = every.loc[every.weight.abs().groupby(every.item_key).nlargest(3).index.get_level_values(1)]
    assert sorted(kept.values.tolist()) == sorted(largest.values.tolist())
    assert (kept.weight < 0).any()


def test_only_the_most_used_items_get_ease_weights(rec):
    rec.build(events("u1:a,b,c u2:a,b u3:a,b,d"), model="ease", settings={"max_items": 2})
    assert set(similar(rec)) == {("a", "b"), ("b", "a")}


PLAIN = {"gap_power": 1, "backward": 0.1, "from_power": 0, "to_power": 0, "window": 2, "decay": 0.5}


def test_sequence_weighs_a_pair_by_its_gap_and_direction_within_the_window(rec):
    rec.build(timed("u1:a=1,b=2,c=3,d=9 u2:x=1"), model="sequence", settings=PLAIN)
    forward = {("a", "b"): 1, ("b", "c"): 1, ("c", "d"): 1, ("a", "c"): 0.5, ("b", "d"): 0.5}
    assert similar(rec) == pytest.approx(forward | {(j, h): w / 10 for (h, j), w in forward.items()})


def test_items_at_one_time_have_no_order_and_share_a_step(rec):
    rec.build(timed("u1:a=1,b=1,c=2"), model="sequence", settings=PLAIN | {"backward": 0})
    assert similar(rec) == pytest.approx({("a", "c"): 0.5**0.5, ("b", "c"): 0.5**0.5})


def test_sequence_follows_the_latest_item_most_and_divides_by_sizes(rec):
    settings = PLAIN | {"backward": 0, "from_power": 1, "to_power": 1}
    rec.build(timed("u1:a=1,x=2 u2:b=1,y=2 u3:a=1,b=2 u4:y=5"), model="sequence", settings=settings)
    found = listed(rec)
    assert (found["u3", "x"], found["u3", "y"]) == pytest.approx((0.5 / (2 * 1), 1 / (2 * 2)))


def test_sequence_learns_nothing_from_a_crawler_whose_baskets_are_small(rec):
    log = timed("u1:a=1,b=2 crawler:x=1,y=2,z=3").assign(basket_id=range(5))
    rec.build(log, model="sequence", settings=PLAIN | {"count_by": "baskets", "max_history": 2})
    assert set(similar(rec)) == {("a", "b"), ("b", "a")}


def test_a_crawler_does_not_make_an_item_due_again(rec):
    Path("sqlrec.toml").write_text("[rules]\nrepeat_after_days = 30")
    log = timed("u1:a=1,b=2 u2:a=1,c=2 crawler:a=90,b=90,c=90")
    rec.build(log, model="popular", settings={"max_history": 2})
    assert list(rec.query("from recommendations where user_id = 'u1'").item_id) == ["c"]
    assert list(rec.recommend("u1").item_id) == ["c"]


def test_trending_halves_a_user_every_trend_days(rec):
    log = timed("u1:old=0 u2:old=0 u3:old=10 u4:new=20 u5:new=10 u6:other=20")
    rec.build(log, model="trending", settings={"trend_days": 10})
    found = rec.recommend("u6")
    assert dict(zip(found.item_id, found.score, strict=True)) == pytest.approx({"new": 1.5, "old": 1.0})


@pytest.mark.parametrize("model", ["sequence", "trending"])
def test_a_model_that_needs_times_says_so(rec, model):
    with pytest.raises(SqlrecError, match="`time_column`"):
        rec.build(events("u1:a,b"), model=model)
