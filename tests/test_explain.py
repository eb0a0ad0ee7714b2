# ruff: noqa: F811
import pandas as pd
import pytest

import sqlrec
from tests.helpers import EVERY_KIND, random_events
from tests.shop import documented_query, shop  # noqa: F401


def test_a_score_is_split_by_history_item_with_the_boost_on_its_own_line(shop):
    shop.open('boost = "margin"')
    rows = shop.explain("d", user="u4")
    assert {(row["status"], row["rank"], row["title"]) for row in rows} == {("listed", 1, "Dates")}
    assert rows[0]["score"] == pytest.approx(3 * (2 / 4 + 2 / 5))
    columns = ("kind", "because", "contribution", "together", "because_users", "item_users")
    assert [tuple(row[name] for name in columns) for row in rows] == [
        ("item", "b", pytest.approx(2 / 4), 2, 4, 2),
        ("item", "a", pytest.approx(2 / 5), 2, 5, 2),
        ("boost", "margin", pytest.approx(2 * (2 / 4 + 2 / 5)), None, None, 2),
    ]
    printed = shop.cli("explain", "--user", "u4", "--item", "d").out
    assert printed.startswith("d (Dates) is listed at rank 1 with a score of 2.7")
    assert "Bread" in printed


def test_an_absent_item_says_why(shop):
    shop.open("", "-n", 2)

    def standing(item, *options):
        row = shop.explain(item, *options)[0]
        return row["status"], row["rank"], row["contribution"]

    assert standing("a") == ("seen", None, None)
    assert standing("e") == ("ranked", 4, pytest.approx(1 / 5))
    assert standing("e", "--where", "price > 0") == ("ranked", 3, pytest.approx(1 / 5))
    assert standing("f") == ("no evidence", None, None)
    assert standing("f", "-n", 5) == ("fallback", 5, 0)
    assert "does not know" in shop.cli("explain", "--user", "me", "--item", "z", ok=False).err
    assert "unknown" in shop.explain("a", user="stranger")[0]["summary"]
    shop.configure("[rules]\nmax_per_category = 1")
    assert standing("c") == ("capped", None, pytest.approx(3 / 5))


def test_a_filtered_item_names_the_rule(shop):
    shop.open('where = "price > 0"\nboost = "5 - price"')
    shop.load("item_id,available\nb,false\n", "--as", "items")
    causes = {"b": "not available", "c": "standing filter price > 0", "d": "--where price <> 4", "e": "boost"}
    for item, cause in causes.items():
        (row,) = shop.explain(item, "--where", "price <> 4")
        assert row["status"] == "filtered"
        assert cause in row["summary"]


def test_the_documented_query_reproduces_the_counts_after_returns(shop):
    log = random_events(4, users=30, items=6, rows=150).replace({"i0": "r91", "i1": "r2"})
    log["quantity"] = [-1 if row % 4 == 0 else 1 for row in range(len(log))]
    shop.load(log.to_csv(index=False) + "me,r2,1\n,r2,1\n,r91,1\n")
    shop.build()
    (row,) = shop.explain("r91")
    assert shop.query(documented_query("business-rules.md", "together")) == [
        (row["together"], row["because_users"], row["item_users"])
    ]
    assert 0 < row["item_users"] < log[log.item_id == "r91"].user_id.nunique()


def test_a_friend_is_named_with_the_items_in_common(shop):
    shop.load("me:a,b pal:a,b,c other:c,d")
    shop.load("user_id,followed_id\nme,pal\n", "--as", "follows")
    shop.cli("build", "--model", "social")
    assert [(row["kind"], row["because"], row["together"]) for row in shop.explain("c")] == [
        ("user", "pal", 2)
    ]
    assert shop.rows("recommend", "--user", "me")[0]["reason"] == "user pal"
    shop.load("user_id,followed_id\nme,other\n", "--as", "follows")
    assert "events_since_build" in shop.warnings()


@pytest.mark.parametrize("kind", EVERY_KIND)
def test_every_model_obeys_the_rules_and_its_contributions_add_up(kind, sample, tmp_path):
    (tmp_path / "sqlrec.toml").write_text(
        '[rules]\nboost = "margin"\nmax_per_category = 2\nwhere = "minutes > 10"'
    )
    log, follows, recipes = (pd.read_csv(sample / f"{name}.csv") for name in ("events", "follows", "recipes"))
    people = [f"u{number}" for number in range(1, 60)]
    with sqlrec.connect(":memory:", threads=1) as rec:
        rec.load(log[log.user_id.isin(people)])
        rec.load(recipes, "items")
        rec.load(follows[follows.user_id.isin(people)], "follows")
        rec.build(model=kind, n=5, sql_only=True)
        lists = rec.query("select * from recommendations join items using (item_id)")
        assert lists.minutes.min() > 10
        assert lists.groupby(["user_id", "category"]).size().max() <= 2
        row = lists[(lists.score > 0) & (lists["rank"] == 2)].sort_values("user_id").iloc[0]
        lines = rec.explain(row.user_id, row.item_id)
    assert set(zip(lines.status, lines["rank"], lines.score, strict=True)) == {("listed", 2, row.score)}
    assert lines.contribution.sum() == pytest.approx(row.score, rel=1e-5)
    assert lines[lines.kind != "boost"].contribution.sum() * row.margin == pytest.approx(row.score, rel=1e-5)
    assert lines.kind.iloc[-1] == "boost"
