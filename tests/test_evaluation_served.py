"""Evaluating what is served: carts, sessions, other tools' lists, and what a run says about itself."""

import hashlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sqlrec
from sqlrec.errors import SqlrecError
from tests.helpers import events, random_events

SECOND, THIRD = 1 / np.log2(3), 0.5


def by_model(table):
    return table.set_index("model")


@pytest.mark.parametrize("has_users", [True, pytest.param(False, marks=pytest.mark.slow)])
def test_carts_are_judged_on_the_lists_that_recommend_gives(rec, has_users):
    log = random_events(1, users=60, rows=260).rename(columns={"user_id": "basket_id"})
    number = log.basket_id.str[1:].astype(int)
    log["timestamp"] = pd.Timestamp("2026-01-01") + pd.to_timedelta(number, unit="D")
    log["user_id"] = "c" + (number % 7).astype(str) if has_users else None
    rec.load(log)
    settings = {"count_by": "baskets"}
    row = by_model(rec.evaluate("item-knn", settings=settings, task="cart", cut="2026-02-18", n=4)).loc[
        "item-knn"
    ]

    recalls = []
    with sqlrec.connect(":memory:") as served:
        served.build(log[number < 48], model="item-knn", settings=settings, n=4)
        for basket, lines in log[number >= 48].groupby("basket_id"):
            name = f"basket {basket} of {lines.user_id.iloc[0] or ''}"
            items = sorted(
                set(lines.item_id), key=lambda item: hashlib.md5(f"{name}:{item}".encode()).hexdigest()
            )
            if size := min(2, len(items) - 1):
                listed = served.recommend(item=items[:size]).item_id
                recalls.append(listed.isin(items[size:]).sum() / len(items[size:]))
    assert row.users == len(recalls) > 5
    assert row.recall == pytest.approx(np.mean(recalls))
    assert row.recall > 0


def test_with_no_times_every_basket_is_held_out_whole_and_once(rec):
    rec.load(
        events(" ".join(f"{k}:tea{k % 2},cup{k % 2}" for k in range(40)) + " 40:tea0").rename(
            columns={"user_id": "basket_id"}
        )
    )
    table = by_model(rec.evaluate("item-knn", task="cart", folds=3, n=1))
    assert (table.users["item-knn"], table.skipped_users["item-knn"], table.ndcg["item-knn"]) == (40, 1, 1)
    assert table.ndcg["popular"] < 0.6


@pytest.mark.parametrize("model", ["item-knn", "auto", "user-knn"])
def test_sessions_get_their_lists_from_the_histories_alone(rec, model):
    rec.load(events("u1:a,b u2:a,b u3:c,d u4:c,d u5:a,b"))
    # u1 is a stranger here, whatever the stored u1 has. s3 has no history, and best-sellers miss.
    histories, test = events("u1:c s2:a,unknown"), events("u1:d s2:b s3:d")
    row = by_model(rec.evaluate(model, histories=histories, test=test, n=1)).loc[model]
    assert (row.users, row.new_users, row.hit_rate) == (3, 1, pytest.approx(2 / 3))
    assert rec.query("select count(*) as n from events").n[0] == 10


def test_hits_on_touched_items_are_counted_apart_from_discoveries(cli):
    events("u:a,b v:a,b,c w:a x:d").to_csv("train.csv", index=False)
    # Best-sellers are a, b, c.
    events("u:a,c v:b w:d").to_csv("test.csv", index=False)
    cli("load", "train.csv")
    common = ("evaluate", "--model", "popular", "--test", "test.csv", "-n", 3, "--format", "json")
    with_repeats, without = cli(*common, "--repeats"), cli(*common)
    expected = {
        "touched_share": 2 / 4,
        "hits_touched": 2,
        "recall_touched": 1,
        "ndcg_touched": (1 + SECOND) / 2,
        "hits_discovered": 1,
        "recall_discovered": 1 / 2,
        "ndcg_discovered": THIRD / 2,
        "skipped_users": 0,
    }
    assert {name: with_repeats.rows[0][name] for name in expected} == pytest.approx(expected)
    assert "Repeats: allowed" in with_repeats.err
    assert "Repeats: never" in without.err
    assert "1 more had no test item" in without.err
    stored = cli(
        "query", "select users, skipped_users, hits_touched, repeats from evaluations", "--format", "csv"
    )
    assert stored.out.splitlines()[1:] == ["3,0,2,allowed", "2,1,0,never"]


@pytest.mark.parametrize(
    ("hide", "users", "touched", "rule"),
    [("target", 2, 1, "never, for items with a target event"), ("all", 1, 0, "never, for any touched item")],
)
def test_only_the_target_is_a_hit_and_the_run_says_so(hide, users, touched, rule, caplog):
    Path("sqlrec.toml").write_text(f'[rules]\nhide = "{hide}"')
    with sqlrec.connect(":memory:") as rec, caplog.at_level("INFO", "sqlrec"):
        rec.load(events("u:a v:b w:a,b").assign(event=["view", "view", "purchase", "purchase"]))
        # u buys what they viewed, v buys something else, and x only looks.
        row = rec.evaluate(
            "popular", test=events("u:a v:a x:b").assign(event=["purchase", "purchase", "view"])
        ).iloc[0]
    assert (row.users, row.skipped_users, row.hits_touched, row.hits_discovered) == (
        users,
        3 - users,
        touched,
        1,
    )
    assert (row.target, row.repeats) == ("purchase", rule)
    assert f"Target: purchase. Repeats: {rule}." in caplog.text


def test_a_cart_is_made_of_target_events(rec):
    rec.load(events("u:a,b,c v:a,b").assign(event=["view", *["purchase"] * 4], basket_id=list("11122")))
    test = events("w:a,b,c x:a,b").assign(
        event=["purchase", "view", "view", "purchase", "purchase"], basket_id=list("33344")
    )
    row = rec.evaluate("popular", task="cart", test=test).iloc[0]
    assert (row.users, row.skipped_users, row.recall) == (1, 1, 1)


def test_a_gain_is_measured_over_the_baseline_that_is_named(rec):
    rec.load(random_events(0))
    table = rec.evaluate("item-knn", settings={"k": 2}, baseline="item-knn", report="report.html")
    table.index = (table.model + " " + table.variant.fillna("")).str.strip()
    assert set(table.index) == {"item-knn k=2", "item-knn", "popular"}
    gains = table.ndcg - table.ndcg["item-knn"]
    assert table.gain.dropna().to_dict() == pytest.approx(gains.drop("item-knn").to_dict())
    assert set(table.baseline) == {"item-knn"}
    assert f"against {table.hit_rate['item-knn']:.0%} for item-knn" in Path("report.html").read_text()


def test_another_tools_lists_are_judged_as_they_are(cli):
    events("u:a v:a,b w:c").to_csv("train.csv", index=False)
    events("u:b,new v:c w:a").to_csv("test.csv", index=False)
    # u: an unknown item, a hit twice, and one past the end. v: a repeat, then a hit. w has no list.
    Path("ranks.csv").write_text("user,item,rank\nu,new,1\nu,what,0\nu,new,2\nu,b,7\nv,a,0\nv,c,1\n")
    Path("scores.csv").write_text("Customer ID;sku;Score\nu;b;-1\nv;c;0.5\nv;x;2\nw;a;1\n")
    cli("load", "train.csv")
    files = ("--lists", "ranks.csv", "--lists", "scores.csv", "--baseline", "ranks.csv", "--report", "r.html")
    outcome = cli("evaluate", "--model", "popular", "--test", "test.csv", "-n", 3, *files, "--format", "json")
    ndcg = {row["model"]: row["ndcg"] for row in outcome.rows}
    assert ndcg["ranks.csv"] == pytest.approx((SECOND / (1 + SECOND) + SECOND) / 3)
    assert ndcg["scores.csv"] == pytest.approx((1 / (1 + SECOND) + SECOND + 1) / 3)
    assert "ranks.csv has no list for 1 of the users" in outcome.err
    assert "ranks.csv lists 1 item(s) that the user already had" in outcome.err


def test_evaluate_says_how_lists_are_ordered_and_nothing_of_new_visitors(rec, caplog, monkeypatch):
    caplog.set_level("INFO", "sqlrec")
    monkeypatch.setattr("sqlrec.pipeline.fallback.HALF_LIFE_DAYS", [1.0])
    old = events(" ".join(f"old{n}:" + ",".join(f"stale{k}" for k in range(10)) for n in range(60)))
    new = events(" ".join(f"new{n}:fresh" for n in range(50)))
    day = 1_700_000_000 + 86_400 * (100 + new.index % 10)
    rec.build(pd.concat([old.assign(timestamp=1_700_000_000), new.assign(timestamp=day)]), model="item-knn")
    assert "New visitors" in caplog.text
    caplog.clear()
    rec.evaluate(test=events("old1:fresh"), lists=events("old1:fresh").assign(rank=1))
    assert "each list is ordered by rank" in caplog.text
    assert "New visitors" not in caplog.text
    assert "rating" not in caplog.text


def test_lists_with_no_rank_are_in_the_order_of_their_rows(rec):
    rec.load(events("u:a v:b"))
    table = by_model(rec.evaluate("popular", test=events("u:x v:x"), lists=events("u:z,y,x v:x,y,z")))
    assert table.mrr["lists"] == pytest.approx((1 / 3 + 1) / 2)


@pytest.mark.slow
def test_sessions_with_no_times_are_judged_on_the_lists_that_recommend_gives(rec):
    rec.build(random_events(0).assign(timestamp=range(1_700_000_000, 1_700_000_300)), model="sequence")
    histories = random_events(1, rows=120)
    table = by_model(
        rec.evaluate(
            histories=histories,
            test=random_events(2)[lambda log: log.user_id.isin(histories.user_id)],
            lists=rec.recommend(histories=histories),
        )
    )
    assert table.ndcg["sequence"] == pytest.approx(table.ndcg["lists"])
    assert table.ndcg["sequence"] != pytest.approx(table.ndcg["popular"])


def test_our_own_exported_lists_score_what_the_model_scores(rec):
    rec.build(random_events(0), model="item-knn")
    rec.export("recommendations", "ours.parquet")
    table = by_model(rec.evaluate(test=random_events(1), lists="ours.parquet"))
    same = ["ndcg", "map", "recall", "coverage", "novelty", "surprise"]
    assert table.loc["ours.parquet", same].tolist() == pytest.approx(table.loc["item-knn", same].tolist())


def test_a_table_from_an_earlier_release_takes_the_new_columns(rec):
    rec.load(random_events(0))
    first = rec.evaluate("popular")
    for column in first.columns[first.columns.get_loc("evaluated_at") + 1 :]:
        rec.query(f"alter table evaluations drop column {column}")
    rec.evaluate("popular")
    rec.evaluate("popular")
    stored = rec.query("select * from evaluations order by evaluation_id")
    assert list(stored.columns) == list(first.columns)
    assert stored.ndcg.tolist() == [first.ndcg[0]] * 3
    assert stored.repeats.isna().tolist() == [True, False, False]


TEST = events("u1:i24")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"task": "cart"}, "needs baskets"),
        ({"task": "cart", "test": TEST}, "`basket_column`"),
        ({"cart_size": 3}, 'goes with task="cart"'),
        ({"histories": TEST}, "`histories` needs `test`"),
        ({"histories": TEST, "test": TEST, "task": "rating"}, 'goes with task="ranking"'),
        ({"baseline": "item-nn"}, 'Did you mean "item-knn"'),
        ({"lists": TEST.assign(rank=1)}, "must not have seen the test"),
        ({"test": TEST, "lists": events("u1:a,b").assign(rank=1)}, "two items at one rank"),
        ({"test": TEST, "lists": events("u1:a,b").assign(rank=[1, None])}, "have no rank"),
        ({"test": TEST, "lists": events("nobody:a").assign(rank=1)}, "no list for any user"),
    ],
)
def test_mistakes_are_named(rec, options, message):
    rec.load(events("u1:a u2:a,i24"))
    with pytest.raises(SqlrecError, match=message):
        rec.evaluate("popular", **options)
