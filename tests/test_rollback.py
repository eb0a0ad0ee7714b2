"""Earlier builds are kept in bounded space, and can be served again."""

from pathlib import Path

import pandas as pd
import pytest

import sqlrec
from benchmarks.soak import PERSON, files_naming_the_person
from sqlrec.errors import SqlrecError
from tests.file_helpers import read
from tests.helpers import events, random_events

RESULTS = (
    "recommendations",
    "similar_items",
    "all_recommendations",
    "all_similar_users",
    "cooccurrence",
    "fallback_items",
)


@pytest.fixture
def rec():
    with sqlrec.connect(threads=1) as recommender:
        yield recommender


def served(rec):
    return [rec.query(f"from {table} order by all").to_csv() for table in RESULTS]


def in_copy():
    return read("copy.duckdb", "from recommendations order by all")


@pytest.mark.slow
def test_rollback_serves_the_earlier_results_whatever_became_of_the_events(rec):
    rec.build(random_events(0), model=["item-knn", "user-knn"], publish="copy.duckdb")
    first, first_copy, live = served(rec), in_copy(), rec.recommend(item="i3")
    rec.build(random_events(1), replace=True, model="auto", default=True)
    rec.build(publish="copy.duckdb")
    last = served(rec)
    assert last != first
    assert list(rec.rollback().run_id) == [1, 2, 3]
    assert list(rec.rollback().run_id) == [1, 2]
    assert (served(rec), in_copy()) == (first, first_copy)
    assert rec.recommend(item="i3").equals(live)
    with pytest.raises(SqlrecError, match="No earlier run"):
        rec.rollback()
    rec.rollback(to=5)
    assert served(rec) == last
    assert len(rec.recommend("u1")) == 10


def test_only_the_last_builds_are_kept_and_none_that_was_rolled_back(rec):
    Path("sqlrec.toml").write_text("[guards]\nkeep_runs = 2")
    rec.load(random_events(0))
    tables = []
    for _ in range(4):
        rec.build(model="popular")
        tables.append(len(rec.query("from duckdb_tables()")))
    assert tables[1] < tables[2] == tables[3]
    with pytest.raises(SqlrecError, match=r"Run 1 is not kept.* 2, 3, 4"):
        rec.rollback(to=1)
    rec.rollback()
    rec.build()
    assert rec.rollback().run_id.item() == 3


def test_items_that_are_unavailable_now_stay_out_and_the_lists_close_up(rec):
    rec.build(random_events(0), model="item-knn", n=5)
    before = rec.query("from recommendations")
    rec.build(random_events(1))
    rec.load(pd.DataFrame({"item_id": ["i0", "i1"], "available": False}), "items")
    rec.rollback()
    after = rec.query("from recommendations")
    assert not {"i0", "i1"} & {*after.item_id, *rec.query("from similar_items").similar_id}
    for user, rows in before[~before.item_id.isin(["i0", "i1"])].groupby("user_id"):
        own = after[after.user_id == user].sort_values("rank")
        assert list(own.item_id)[: len(rows)] == list(rows.sort_values("rank").item_id)
        assert list(own["rank"]) == [1, 2, 3, 4, 5]


def test_a_placement_closes_up_and_is_filled_under_its_own_filter(rec):
    Path("sqlrec.toml").write_text(
        '[placements.mine]\nwhere = "kind = users.likes"\nn = 2\n'
        '[placements.alike]\nwhere = "kind = viewed.kind"\nn = 2'
    )
    items = pd.DataFrame({"item_id": list("abcdxy"), "kind": list("kkkkzz"), "available": True})
    rec.load(items, "items")
    rec.load(pd.DataFrame({"user_id": ["me"], "likes": "k"}), "users")
    rec.build(events("me:a u:a,b,c v:a,b,c w:a,d,x,y s:x,y t:x,y"), model="item-knn")
    rec.build()
    rec.load(items[items.item_id == "b"].assign(available=False), "items")
    rec.rollback()
    mine = rec.query("select rank, item_id, source, reason from placements where user_id = 'me' order by 1")
    assert mine.fillna("").values.tolist() == [[1, "c", "item-knn", "a"], [2, "d", "popular", ""]]
    assert list(rec.query("from placements where viewed_id = 'a' order by rank").item_id) == ["c", "d"]


def without(log, *users):
    return log[~log.user_id.isin(users)]


def built_from(log, **options):
    with sqlrec.connect(":memory:", threads=1) as clean:
        clean.build(log, **options)
        return served(clean)


def test_a_rollback_after_forget_is_that_build_as_if_they_had_never_come(rec, tmp_path):
    log, first = random_events(0).replace("u0", PERSON), {"model": "user-knn", "settings": {"k": 3}}
    rec.build(log, **first, publish="copy.duckdb")
    rec.build(random_events(1), settings={"k": 20})
    rec.forget(PERSON)
    assert files_naming_the_person(tmp_path) == []
    assert rec.query("from duckdb_tables() where table_name like 'sqlrec_kept%'").empty
    assert rec.rollback(to=1).run_id.item() == 1
    assert served(rec) == built_from(without(log, PERSON), **first)
    # Forgetting someone else must not undo the rollback.
    rec.forget("u1")
    assert served(rec) == built_from(without(log, PERSON, "u1"), **first)
    assert len(in_copy()) == len(rec.query("from recommendations"))
    assert rec.status().set_index("name").level["events_since_build"] == "warning"
    assert rec.rollback(to=2).run_id.item() == 2


def test_where_its_events_have_gone_a_rollback_after_forget_says_that_it_takes_todays(rec, caplog):
    rec.build(random_events(0), model="popular", n=3)
    rec.build(random_events(1), replace=True, n=5)
    rec.forget("u1")
    rec.rollback(to=1)
    assert "as they now stand" in caplog.text
    assert served(rec) == built_from(without(random_events(1), "u1"), model="popular", n=3)


def test_an_item_with_no_events_that_has_left_the_catalogue_stays_out(rec):
    rec.load(pd.DataFrame({"item_id": ["a", "b", "gone"]}), "items")
    for _ in range(2):
        rec.build(events("u1:a u2:b"), model="popular")
    assert "gone" in set(rec.query("from recommendations").item_id)
    rec.load(pd.DataFrame({"item_id": ["a", "b"]}), "items", replace=True)
    rec.rollback()
    assert "gone" not in {
        *rec.query("from recommendations").item_id,
        *rec.query("from fallback_items").item_id,
    }


PLACEMENTS = """
[rules]
exclude_items = ["i2"]
max_per_category = 3

[placements.mine]
where = "category = users.likes"

[placements.alike]
where = "category = viewed.category"
"""


@pytest.mark.slow
def test_forget_and_rollback_reach_every_table_that_a_build_can_make(rec, tmp_path):
    Path("sqlrec.toml").write_text(PLACEMENTS)
    log = random_events(0).replace("u0", PERSON)
    items = pd.DataFrame(
        {"item_id": [f"i{n}" for n in range(27)], "category": list("abc") * 9, "available": True}
    )
    rec.load(items.assign(title="a thing of kind " + items.category), "items")
    rec.load(pd.DataFrame({"user_id": [PERSON, f"{PERSON}-idle", "u1"], "likes": "a"}), "users")
    rec.build(
        log.assign(basket_id=log.user_id + (log.index % 2).astype(str)),
        model="user-knn",
        publish="copy.duckdb",
    )
    assert f"user {PERSON}" in set(rec.query("from recommendations").reason)
    rec.forget([PERSON, f"{PERSON}-idle"])
    assert files_naming_the_person(tmp_path) == []

    rec.load(items.head(1).assign(available=False), "items")
    rec.rollback()
    for table in ("recommendations", "fallback_items", "placements", "similar_items", "bought_together"):
        rows = rec.query(f"from {table}")
        listed = set(rows.get("similar_id", rows.item_id))
        assert "i1" in listed, table
        assert not {"i0", "i2"} & listed, table
