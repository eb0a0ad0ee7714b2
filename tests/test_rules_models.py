from collections import defaultdict

import pandas as pd
import pytest

from sqlrec.errors import SqlrecError
from sqlrec.models import rules
from tests.mining_helpers import frame, naive_itemsets, naive_rules, random_baskets


def as_users(baskets):
    return frame(baskets).rename(columns={"basket_id": "user_id"})


def naive_scores(baskets, min_count, min_confidence, max_length):
    """Each unseen item of a right side gets the highest confidence of a rule whose left side the user has."""
    scores = defaultdict(float)
    for (left, right), (_, _, confidence, *_) in naive_rules(baskets, min_count).items():
        if float(confidence) >= min_confidence and len(left + right) <= max_length:
            for number, basket in enumerate(baskets):
                for item in set(right) - set(basket) if set(left) <= set(basket) else ():
                    scores[f"b{number}", item] = max(scores[f"b{number}", item], float(confidence))
    assert scores
    return pytest.approx(dict(scores), rel=1e-7)


def stored_scores(rec):
    rows = rec.query("select user_id, item_id, score from recommendations where source <> 'popular'")
    return {(user, item): score for user, item, score in rows.values}


@pytest.mark.parametrize(("seed", "max_length"), [(1, 2), (2, 4)])
def test_rules_score_as_the_definition_says(rec, seed, max_length):
    # Items that are too rare for any rule must not stand in for a left side.
    baskets = [[*basket, f"rare{number}"] for number, basket in enumerate(random_baskets(seed))]
    rec.load(as_users(baskets))
    rec.build(model="rules", settings={"min_count": 3, "min_confidence": 0.5, "max_length": max_length})
    assert stored_scores(rec) == naive_scores(baskets, 3, 0.5, max_length)


def test_bigrams_are_the_rules_of_two_items(rec):
    baskets = random_baskets(1)
    rec.load(as_users(baskets))
    rec.build(model="bigrams", settings={"min_count": 3, "min_confidence": 0.5})
    assert stored_scores(rec) == naive_scores(baskets, 3, 0.5, 2)


def test_a_cart_gets_an_item_once_with_its_best_rule(cli):
    frame(["ac", "ac", "bc", "b"]).to_csv("orders.csv", index=False)
    cli("build", "orders.csv", "--model", "rules", "--set", "min_count=1")
    (row,) = cli("recommend", "--item", "a", "--item", "b", "--format", "json").rows
    assert (row["item_id"], row["score"]) == ("c", 1)
    assert "a => c" in row["reason"]


def test_a_longer_rule_wins_and_is_named_by_titles(rec):
    rec.load(as_users(["abc", "abc", "a", "a", "b", "b"]))
    rec.load(pd.DataFrame({"item_id": ["a", "b", "c"], "title": ["Pasta", "Basil", "Pesto"]}), "items")
    rec.build(model="rules")
    best = rec.recommend(item=["a", "b"]).iloc[0]
    assert best["score"] == 1
    assert "Pasta, Basil => Pesto" in best["reason"]


@pytest.mark.parametrize(("settings", "wanted"), [({}, {"b"}), ({"count_by": "users"}, {"b", "c"})])
def test_rules_come_from_baskets_unless_users_are_asked_for(rec, settings, wanted):
    orders = frame(["ab", "c", "ab", "c", "a"])
    rec.load(orders.assign(user_id=["u1"] * 3 + ["u2"] * 3 + ["u3"]))
    rec.build(model="rules", settings=settings)
    assert {item for user, item in stored_scores(rec) if user == "u3"} == wanted


def test_the_default_threshold_is_the_lowest_that_leaves_few_enough_pairs(rec, monkeypatch):
    monkeypatch.setattr(rules, "MOST_PAIRS", 10)
    monkeypatch.setattr(rules, "COMMON_ITEMS", 6)
    baskets = random_baskets(3)
    pairs = sorted(
        (count for items, count in naive_itemsets(baskets, 1).items() if len(items) == 2), reverse=True
    )
    rec.load(as_users(baskets))
    rec.build(model="rules")
    assert stored_scores(rec) == naive_scores(baskets, pairs[10] + 1, 0, 3)


def test_with_no_rules_the_lists_are_popular_items(rec):
    rec.load(as_users(["a", "b"]))
    rec.build(model="rules")
    assert rec.recommend(user="b0")[["item_id", "source"]].values.tolist() == [["b", "popular"]]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"min_count": 1, "max_length": 30}, "lower max_length"),
        ({"min_count": 1, "min_support": 0.1}, "not both"),
    ],
)
def test_refusals_name_the_models_settings(rec, settings, message):
    rec.load(as_users([[f"i{number}" for number in range(30)]]))
    with pytest.raises(SqlrecError, match=message):
        rec.build(model="rules", settings=settings)
