"""The metrics, against values worked out on paper, a naive reference and pytrec_eval."""

import math
from collections import Counter
from statistics import fmean

import pandas as pd
import pytest
from scipy import stats

from tests.helpers import events, random_events


def popular_items(order):
    """Other users' events that make `order` the list of best-sellers."""
    return " ".join(f"fan{count}:{','.join(order[:count])}" for count in range(1, len(order) + 1))


def popular(rec, train, test, **options):
    rec.load(events(train))
    return rec.evaluate("popular", test=events(test), **options).iloc[0]


def test_precision_divides_by_n_and_recall_by_the_test_items(rec):
    row = popular(rec, popular_items("awxyz"), "u:a", n=5)
    assert (row.precision, row.recall, row.f1) == pytest.approx((0.2, 1, 1 / 3))


def test_map_divides_by_no_more_than_n(rec):
    assert popular(rec, popular_items("abcd"), "u:a,b,c,d", n=2)["map"] == 1


def test_ndcg_of_one_hit_at_rank_two(rec):
    row = popular(rec, popular_items("xab"), "u:a,b", n=2)
    assert (row.ndcg, row.mrr, row.hit_rate) == pytest.approx((0.3869, 0.5, 1), abs=5e-5)


def test_a_user_with_no_list_scores_zero(rec):
    row = popular(rec, "u1:a u2:a,b", "u1:b u2:c", n=1)
    assert (row.precision, row.users, row.full_lists, row.reachable) == (0.5, 2, 0.5, 0.5)


@pytest.mark.parametrize(("repeats", "recall"), [(None, 1), (True, 0.5)])
def test_a_repeat_is_a_test_item_only_with_repeats(rec, repeats, recall):
    log = events("u:milk v:tea w:tea u:milk,tea")
    rec.load(log.assign(timestamp=["2026-01-01"] * 3 + ["2026-02-01"] * 2))
    assert rec.evaluate("popular", n=1, repeats=repeats).recall[0] == recall


def test_a_dislike_is_no_hit_and_the_threshold_comes_from_training(rec):
    row = popular(rec, "v:a=5,b=5 w:a=1", "u:a=2,b=3,c=100", n=2)
    assert (row.precision, row.recall) == (0.5, 0.5)
    assert (
        rec.evaluate("item-knn", test=events("u:a=2,b=3"), n=2, settings={"like_threshold": 2})
        .precision.eq(1)
        .all()
    )


def test_what_is_returned_within_the_test_is_no_hit(rec):
    rec.load(events(popular_items("ab")))
    row = rec.evaluate("popular", test=events("u:a,a,b,b").assign(quantity=[2, -2, 12, -2]), n=2).iloc[0]
    assert (row.precision, row.mrr) == (0.5, 0.5)


def test_new_users_are_reported_apart(rec):
    row = popular(rec, popular_items("ab") + " old:b", "old:a new1:a new2:z", n=1)
    assert (row.users, row.new_users, row.recall_known, row.recall_new) == (3, 2, 1, 0.5)
    assert row.recall == pytest.approx(2 / 3)


def test_list_lengths_are_counted_before_the_fallback(rec):
    rec.load(events("u1:a u2:a,b u3:c u4:c,d,e u5:z"))
    table = rec.evaluate("item-knn", test=events("u1:c u3:d u5:a"), n=2).set_index("model")
    row = table.loc["item-knn"]
    assert (row.full_lists, row.partial_lists, row.partial_length) == pytest.approx((1 / 3, 1 / 3, 1))
    assert row.hit_rate == 1


def test_an_unavailable_item_is_out_of_reach(rec):
    rec.load(pd.DataFrame({"item_id": ["a", "b", "unsold"], "available": [False, True, True]}), "items")
    row = popular(rec, popular_items("ab"), "u:a,b,unsold,unheard", n=1)
    assert (row.reachable, row.precision) == (0.5, 1)


def sets(frame, key="user_id", value="item_id"):
    return frame.groupby(key)[value].agg(set).to_dict()


def built_lists(rec, model, n, settings=None):
    rec.build(model=model, n=n, settings=settings)
    rows = rec.query(f"select * from all_recommendations where model = '{model}' order by user_id, rank")
    return rows.groupby("user_id").item_id.agg(list).to_dict()


def naive_accuracy(listed, wanted, n):
    ranks = [rank for rank, item in enumerate(listed, 1) if item in wanted]
    precision, recall, best = len(ranks) / n, len(ranks) / len(wanted), min(n, len(wanted))
    return {
        "precision": precision,
        "recall": recall,
        "f1": 2 * precision * recall / (precision + recall) if ranks else 0,
        "map": sum(hit / rank for hit, rank in enumerate(ranks, 1)) / best,
        "ndcg": sum(1 / math.log2(r + 1) for r in ranks) / sum(1 / math.log2(r + 2) for r in range(best)),
        "mrr": 1 / ranks[0] if ranks else 0,
        "hit_rate": float(bool(ranks)),
    }


# With max_history the model numbers items in an order of its own.
@pytest.mark.parametrize(("seed", "settings"), [(1, {"k": 3}), (2, {"max_history": 6})])
def test_every_metric_equals_a_naive_reference_on_the_lists_of_a_build(rec, seed, settings):
    train, test, n = random_events(seed), random_events(seed + 10, items=30, rows=120), 4
    rec.load(train)
    row = rec.evaluate("item-knn", settings=settings, test=test, n=n).set_index("model").loc["item-knn"]
    lists, baseline = built_lists(rec, "item-knn", n, settings), built_lists(rec, "popular", n)
    own, fans = sets(train), sets(train, "item_id", "user_id")
    truth = {user: items - own[user] for user, items in sets(test).items() if items - own[user]}
    scores = pd.DataFrame(naive_accuracy(lists[user], wanted, n) for user, wanted in truth.items())
    shown = [(user, item) for user in truth for item in lists[user]]
    head = sorted(fans, key=lambda item: (-len(fans[item]), item))[: math.ceil(len(fans) / 5)]

    def cosine(a, b):
        return len(fans[a] & fans[b]) / math.sqrt(len(fans[a]) * len(fans[b]))

    paired = stats.ttest_rel(
        scores.ndcg, [naive_accuracy(baseline[user], truth[user], n)["ndcg"] for user in truth]
    )
    expected = scores.mean().to_dict() | {
        "coverage": len(Counter(item for _, item in shown)) / len(fans),
        "head_share": fmean(item in head for _, item in shown),
        "tail_share": fmean(item not in head for _, item in shown),
        "novelty": fmean(-math.log2(len(fans[item]) / len(own)) for _, item in shown),
        "surprise": fmean(1 - max(cosine(item, mine) for mine in own[user]) for user, item in shown),
        "reachable": fmean(item in fans for wanted in truth.values() for item in wanted),
        "gain_low": paired.confidence_interval().low,
        "gain_high": paired.confidence_interval().high,
    }
    assert row[list(expected)].to_dict() == pytest.approx(expected)


@pytest.mark.peers
@pytest.mark.real_data
def test_metrics_equal_pytrec_eval_on_lastfm(rec, shared):
    import pytrec_eval

    task = shared / "tasks" / "lastfm"
    rec.load(task / "train.csv.gz")
    test, lists = pd.read_csv(task / "test.csv.gz", dtype=str), built_lists(rec, "item-knn", 10)
    test = test[test.user_id.isin(lists)]
    row = rec.evaluate("item-knn", test=test).set_index("model").loc["item-knn"]
    truth = {user: dict.fromkeys(items, 1) for user, items in sets(test).items()}
    run = {user: {item: -float(rank) for rank, item in enumerate(items)} for user, items in lists.items()}
    measures = {
        "P.10",
        "recall.10",
        "ndcg_cut.10",
        "map_cut.10",
        "recip_rank",
        "success.10",
        "set_F",
        "num_rel",
    }
    theirs = pd.DataFrame(pytrec_eval.RelevanceEvaluator(truth, measures).evaluate(run).values())
    # trec_eval divides average precision by every relevant item, even where a list has no room for them.
    theirs["map"] = theirs.map_cut_10 * theirs.num_rel / theirs.num_rel.clip(upper=10)
    ours = row[["precision", "recall", "ndcg", "map", "mrr", "hit_rate", "f1"]]
    names = ["P_10", "recall_10", "ndcg_cut_10", "map", "recip_rank", "success_10", "set_F"]
    assert row.users == len(theirs) > 1800
    assert list(ours) == pytest.approx(list(theirs[names].mean()), abs=1e-9)
