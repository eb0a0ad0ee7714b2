"""Business rules, and lists between builds."""

# ruff: noqa: F811
from pathlib import Path

import duckdb
import pandas as pd
import pytest

from tests.helpers import random_events
from tests.shop import HISTORIES, shop  # noqa: F401

DATED = """user,item,time
me,a,2025-01-01
me,b,2025-01-25
u1,a,2025-01-02
u1,b,2025-01-02
u1,c,2025-01-31
"""


def test_a_null_fails_a_filter_and_a_narrow_one_still_fills_the_list(shop):
    shop.open("", "-n", 2)
    assert shop.listed("--where", "price > 0") == "bd"
    narrow = shop.rows("recommend", "--user", "me", "--where", "price >= 5")
    assert [(row["rank"], row["item_id"], row["source"]) for row in narrow] == [
        (1, "e", "item-knn"),
        (2, "f", "popular"),
    ]
    assert "No item is left" in shop.cli("recommend", "--user", "me", "--where", "price > 99").err


def test_a_standing_filter_holds_in_every_output_even_without_the_file(shop):
    shop.open("where = \"item_id <> 'b'\"")
    Path("sqlrec.toml").unlink()
    assert shop.listed() == shop.stored() == "cdef"
    assert shop.listed("--where", "price < 5 or item_id = 'b'") == "d"
    assert shop.listed(user="stranger") == "acdef"
    assert shop.similar() == "cde"
    assert [row["item_id"] for row in shop.rows("recommend", "--item", "a", "-n", 1)] == ["c"]
    assert shop.query("select 1 from similar_items where similar_id = 'b'") == []


def test_a_rule_that_is_not_valid_sql_is_named(shop):
    shop.open()
    for command in ("recommend --user me", "similar --item a", "explain --user me --item b"):
        error = shop.cli(*command.split(), "--where", "prize > 1", ok=False).err
        assert "--where prize > 1 failed" in error
        assert "category, price" in error
    shop.configure('[rules]\nboost = "title"')
    assert "boost = title failed" in shop.build(ok=False).err


def test_an_excluded_user_teaches_nothing_however_the_id_is_written(shop):
    shop.load("user,item\n1.0,a\n2.0,a\n2.0,b\n3.0,a\n3.0,c\n4.0,a\n4.0,c\n")
    shop.configure('[rules]\nexclude_users = ["3.0", 4]')
    shop.build()
    assert shop.query("select distinct user_id from recommendations") == [("1",)]
    assert shop.similar() == "b"
    assert "exclude_users" in shop.cli("recommend", "--user", "3").err


def test_repeats_are_allowed_for_users_and_never_for_a_cart(shop):
    shop.open("repeats = true")
    assert "b" in shop.stored("u4")
    assert shop.listed(user="u4") == shop.stored("u4")
    assert shop.listed("--no-repeats", user="u4") == "cdef"
    assert "a" not in [row["item_id"] for row in shop.rows("recommend", "--item", "a", "--item", "b")]


def test_a_repeats_window_ends_at_the_latest_event_even_one_loaded_after_the_build(shop):
    shop.load(DATED)
    shop.configure("[rules]\nrepeat_after_days = 10")
    shop.build()
    assert set(shop.stored()) == set(shop.listed()) == {"a", "c"}
    assert "last 10 days" in shop.explain("b")[0]["summary"]
    shop.load("user,item,time\nu2,c,2025-02-04\nu2,a,2099-01-01\n")
    assert set(shop.listed()) == {"a", "b", "c"}
    shop.load("item_id,title\na,Apple\n", "--as", "items")
    assert shop.stored() == shop.listed()


def test_a_repeats_window_needs_times(shop):
    shop.load(HISTORIES)
    shop.configure("[rules]\nrepeat_after_days = 10")
    assert "--time-column" in shop.build(ok=False).err


def test_a_category_cap_counts_the_fallback_too_and_spares_items_with_no_category(shop):
    shop.open("max_per_category = 1")
    assert shop.stored() == shop.listed() == shop.similar() == "bde"
    assert shop.listed(user="stranger") == "abe"


def test_a_boost_multiplies_scores_before_the_cut(shop):
    shop.open('boost = "margin"', "-n", 1)
    assert shop.query("select item_id, score from recommendations where user_id = 'me'") == [
        ("d", pytest.approx(3 * 2 / 5))
    ]
    assert shop.listed("-n", 4) == shop.similar() == "dbce"


def test_reloading_items_changes_lists_and_exports_without_a_build(shop):
    shop.open("", "-n", 2)
    shop.load("item_id,available\nb,false\n", "--as", "items")
    shop.cli("export", "recommendations", "--to", "lists.csv")
    assert shop.stored() == shop.listed() == "cd"
    assert ",b," not in Path("lists.csv").read_text()
    shop.load("item_id,available\nb,true\n", "--as", "items")
    assert shop.stored() == "bc"
    assert shop.query("select count(*) from runs") == [(1,)]


def test_a_filtered_similar_goes_on_past_the_stored_neighbours(shop):
    shop.open("", "--set", "k=2")
    assert shop.similar() == "bc"
    rows = shop.rows("similar", "--item", "a", "--where", "price > 0")
    assert [(row["rank"], row["similar_id"], row["source"], row["together"]) for row in rows] == [
        (1, "b", "item-knn", 4),
        (2, "d", "cooccurrence", 2),
        (3, "e", "cooccurrence", 1),
    ]
    shop.build("--set", "k=2", "--set", "min_count=2")
    assert shop.similar("--where", "price > 0") == "bd"


def test_a_user_who_is_new_since_the_build_gets_a_personal_list(shop):
    shop.open()
    shop.load("newcomer:e me:b")
    outcome = shop.cli("recommend", "--user", "newcomer", "-n", 4, "--format", "json")
    assert {(row["user_id"], row["source"], row["reason"]) for row in outcome.rows} == {
        ("newcomer", "item-knn", "e")
    }
    assert outcome.err == ""
    assert shop.listed() == "cdef"
    assert shop.explain("a", user="newcomer")[0]["because"] == "e"


def test_recommend_sees_an_event_that_plain_sql_added(shop):
    shop.open()
    with duckdb.connect("sqlrec.duckdb") as connection:
        connection.execute("insert into events (user_id, item_id) values ('me', 'b')")
    assert shop.listed() == "cdef"


@pytest.mark.parametrize(
    "change",
    [
        "update events set item_id = 'b' where user_id = 'me'",
        "insert into events (user_id, item_id, quantity) values ('me', 'a', -1), ('me', 'b', 1)",
    ],
)
def test_recommend_sees_a_correction_or_a_first_return_made_in_plain_sql(shop, change):
    shop.open()
    with duckdb.connect("sqlrec.duckdb") as connection:
        connection.execute(change)
    assert sorted(shop.listed()) == list("acdef")
    assert shop.explain("b")[0]["status"] == "seen"


@pytest.mark.parametrize("command", ["recommend --user me", "similar --item a", "explain --user me --item b"])
def test_a_new_boost_that_is_not_finite_is_refused_before_any_build(shop, command):
    shop.open()
    Path("sqlrec.toml").write_text('[rules]\nboost = "price / 0"\n')
    outcome = shop.cli(*command.split(), ok=False)
    assert "boost = price / 0 gives a score that is not finite" in outcome.err
    assert not outcome.out


def test_a_user_who_is_not_learned_from_keeps_their_history(shop):
    shop.open("", "--set", "max_history=4")
    assert shop.listed(user="u1") == shop.stored("u1") == "f"


@pytest.mark.parametrize("setting", ["weighting=log", "half_life_days=2", "window_days=5"])
def test_a_live_list_equals_the_stored_one_before_and_after_another_users_event(shop, setting):
    log = random_events(5, users=12, items=15, rows=120)
    log["time"] = pd.date_range("2025-01-01", periods=120, freq="2h")
    log["rating"] = [1 + row % 5 for row in range(120)]
    shop.load(log.to_csv(index=False))
    shop.build("--set", setting)
    before = shop.rows("recommend", "--user", "u1")
    assert "".join(row["item_id"] for row in before) == shop.stored("u1")
    shop.load("user_id,item_id,time,rating\nsomeone,i1,2025-01-02,3\n")
    assert shop.rows("recommend", "--user", "u1") == before
