"""Building: counts, lists, several models, and what is published."""

import json
from pathlib import Path

import duckdb
import pandas as pd
import pytest

import sqlrec
from sqlrec import SqlrecError
from sqlrec.engines.duckdb import plans
from sqlrec.storage import results
from tests.helpers import events, random_events


def knn(rec, rows, **options):
    return rec.build(events(rows) if isinstance(rows, str) else rows, model="item-knn", **options)


def pairs(rec):
    return {(row.item_id, row.other_id): row for row in rec.query("select * from cooccurrence").itertuples()}


def test_repeated_events_count_once(rec):
    knn(rec, "u1:a,a,a,b u2:a")
    ab, ba = pairs(rec)["a", "b"], pairs(rec)["b", "a"]
    assert (ab.together, ab.support, ab.confidence, ba.confidence, ab.jaccard, ab.lift) == (
        1,
        0.5,
        0.5,
        1,
        0.5,
        1,
    )
    assert ab.cosine == pytest.approx(0.7071, abs=1e-4)
    assert rec.similar("a").cosine.tolist() == [ab.cosine]


def test_returns_are_netted_and_events_keeps_every_row(rec):
    lines = [("u1", "x", 1), ("u1", "kept", 12), ("u1", "kept", -2), ("u1", "back", 2), ("u1", "back", -2)]
    lines += [("u1", "never", -1), ("u2", "x", 1)]
    knn(rec, pd.DataFrame(lines, columns=["user", "item", "quantity"]))
    assert set(pairs(rec)) == {("x", "kept"), ("kept", "x")}
    assert rec.recommend("u2").item_id.tolist() == ["kept"]
    assert len(rec.query("select * from events")) == 7


def test_a_low_rating_is_seen_but_is_neither_counted_nor_a_reason(rec):
    knn(rec, "u1:a=1,b=5 u2:a=5,c=5 u3:b=5,d=5")
    assert ("a", "b") not in pairs(rec)
    found = rec.recommend("u1")
    assert found[["item_id", "source"]].values.tolist() == [["d", "item-knn"], ["c", "popular"]]
    assert found.reason[0] == "b"


ORDERS = pd.DataFrame(
    [("u1", "1", "a"), ("u1", "2", "b"), (None, "3", "a"), (None, "3", "c"), ("u2", "4", "a")],
    columns=["user", "order_id", "item"],
)


def test_baskets_are_counted_on_request_and_a_guest_counts_only_there(rec):
    knn(rec, ORDERS)
    assert set(pairs(rec)) == {("a", "b"), ("b", "a")}
    rec.build(settings={"count_by": "baskets"})
    assert set(pairs(rec)) == {("a", "c"), ("c", "a")}
    assert pairs(rec)["a", "c"].support == 1 / 4
    assert rec.recommend("u2", n=1).item_id.tolist() == ["c"]


def test_with_no_users_baskets_are_counted(rec):
    knn(rec, ORDERS.drop(columns="user"))
    assert rec.recommend(item="a", n=1).item_id.tolist() == ["c"]
    assert rec.query("select * from recommendations").empty


def test_an_item_in_every_basket_is_not_the_nearest(rec):
    knn(rec, "u1:bag,pasta,pesto u2:bag,pasta,pesto u3:bag,pasta " + " ".join(f"v{n}:bag" for n in range(7)))
    assert rec.similar("pasta").similar_id.tolist() == ["pesto", "bag"]


def test_a_list_with_no_evidence_is_filled_with_labelled_popular_items(rec):
    knn(rec, "u1:a u2:a u3:a u4:b")
    assert rec.recommend("u1", n=2)[["item_id", "source"]].values.tolist() == [["b", "popular"]]


def test_ties_go_to_more_users_then_to_the_smaller_id_by_bytes(rec):
    rec.build(events("u1:x u2:é,a,Z,10,9,zz u3:zz"), model="popular")
    assert rec.recommend("u1").item_id.tolist() == ["zz", "10", "9", "Z", "a", "é"]


def test_a_filtered_candidate_gives_up_its_rank(rec):
    knn(rec, "me:a u1:a,b,c,d,e u2:a,b,c,d u3:a,b,c u4:a,b")
    found = rec.recommend("me", n=2, where="item_id <> 'b'")
    assert found[["rank", "item_id"]].values.tolist() == [[1, "c"], [2, "d"]]


def test_popular_lists_equal_a_naive_count(rec):
    rows = random_events(3, users=30, items=60, rows=900).drop_duplicates()
    rec.build(rows, model="popular", n=7)
    popular_items = sorted(rows.item_id.value_counts().items(), key=lambda entry: (-entry[1], entry[0]))
    lists = rec.query("select * from recommendations").groupby("user_id").item_id.agg(list)
    for user, seen in rows.groupby("user_id").item_id.agg(set).items():
        assert lists[user] == [item for item, _ in popular_items if item not in seen][:7]


def test_recommend_follows_events_loaded_after_the_build(rec):
    knn(rec, "u1:a u2:a,b u3:b,c")
    rec.load(events("u1:b new:c"))
    assert rec.recommend("u1")[["item_id", "reason"]].values.tolist() == [["c", "b"]]
    assert rec.recommend("new", n=1)[["item_id", "source"]].values.tolist() == [["b", "item-knn"]]


def test_lists_after_an_items_reload_count_a_first_return(rec):
    knn(rec, "u1:a,b,c u2:a,b,d u3:a,c u4:e,f u5:e,f,g me:a", n=3)
    rec.load(pd.DataFrame({"user_id": "me", "item_id": ["a", "e"], "quantity": [-1, 1]}), append=True)
    rec.load(pd.DataFrame({"item_id": ["a"], "title": ["A"]}), "items")
    assert rec.query("select * from recommendations where user_id = 'me'").item_id.tolist() == ["f", "g", "a"]


def test_repeats_allow_what_the_user_has(rec):
    knn(rec, "u1:a,b u2:a,b", repeats=True)
    assert rec.recommend("u1").item_id.tolist() == ["a", "b"]
    assert rec.recommend("u1", repeats=False).empty


def test_a_crawler_is_named_and_not_learned_from(caplog):
    crawler = pd.DataFrame({"user_id": "bot", "item_id": ["a", *(f"p{n}" for n in range(20_000))]})
    with sqlrec.connect("shop.duckdb", memory_limit="500MB") as rec:
        knn(rec, pd.concat([events("u1:a,b u2:a"), crawler]))
        assert set(pairs(rec)) == {("a", "b"), ("b", "a")}
    assert "bot (20,001 items)" in caplog.text
    assert "max_history" in caplog.text


def test_trying_a_model_does_not_change_what_is_served(rec):
    def served():
        return set(rec.query("select model from recommendations").model)

    knn(rec, random_events(0), settings={"similarity": "jaccard"}, n=3)
    rec.build(model="popular")
    assert served() == {"item-knn"}
    assert set(rec.query("select model from all_recommendations").model) == {"item-knn", "popular"}
    refreshed = rec.build().set_index("model").settings.map(json.loads)
    assert (refreshed["item-knn"]["similarity"], refreshed["item-knn"]["n"]) == ("jaccard", 3)
    with pytest.raises(SqlrecError, match="is being served"):
        rec.build(drop="item-knn")
    rec.build(model="popular", default=True, drop="item-knn")
    assert served() == {"popular"}
    assert not [name for name in rec.store().names() if "item_knn" in name]


def test_the_settings_file_names_models_and_the_default():
    Path("sqlrec.toml").write_text('default_model = "near"\n[models.near]\nmodel = "item-knn"\nk = 1\n')
    with sqlrec.connect("a.duckdb") as rec:
        rec.build(events("u1:a,b,c u2:a,b u3:a"))
    Path("sqlrec.toml").unlink()
    with sqlrec.connect("a.duckdb") as rec:
        rec.build()
        assert rec.similar("a")[["model", "similar_id"]].values.tolist() == [["near", "b"]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("defualt_model = 'x'", 'Did you mean "default_model"'),
        ("[models.item-knn]\nkk = 3", 'Unknown setting of item-knn "kk"'),
        ("[models.unused]\nmodel = 'item-knn'\nkk = 3", 'Unknown setting of unused "kk"'),
        ("[models.item-knn]\nk = 2.5", "must be a whole number"),
        ("[models.item-knn]\nk = 0", "must be at least 1"),
        ("[events]\nweighting = 'cubic'", "must be one of presence"),
        ("[rules", "not valid TOML"),
    ],
)
def test_a_mistake_in_the_settings_file_is_named_before_anything_is_loaded(text, message):
    Path("sqlrec.toml").write_text(text)
    with sqlrec.connect(":memory:") as rec:
        with pytest.raises(SqlrecError, match=message):
            knn(rec, "u1:a,b")
        assert rec.store().names() == []


def test_a_build_that_fails_while_publishing_leaves_the_old_results(rec, monkeypatch):
    knn(rec, "u1:a u2:a,b")
    rec.load(events("u3:a,c u4:a,c"))
    tables = ("recommendations", "similar_items", "runs", "sqlrec_state")
    before = [rec.query(f"select * from {name} order by all") for name in tables]
    monkeypatch.setattr(results, "definitions", lambda *_: {"recommendations": lambda _: "select no_column"})
    with pytest.raises(SqlrecError, match='Step "publish" failed'):
        rec.build()
    for name, rows in zip(tables, before, strict=True):
        pd.testing.assert_frame_equal(rec.query(f"select * from {name} order by all"), rows)


def test_results_are_plain_sql_in_a_renamed_and_attached_file():
    with sqlrec.connect() as rec:
        knn(rec, "u1:a u2:a,b")
    Path("sqlrec.duckdb").rename("moved.duckdb")
    with duckdb.connect() as reader:
        reader.execute("attach 'moved.duckdb' as shop (read_only)")
        assert reader.sql("select user_id, item_id from shop.recommendations").fetchall() == [("u1", "b")]
        tags = reader.sql("select tags from duckdb_databases() where database_name = 'shop'").fetchall()
        assert tags == [({"storage_version": "v1.4.0+"},)]


def test_a_table_of_the_users_is_never_replaced(rec):
    rec.load(events("u1:a u2:a,b"))
    rec.query("create table recommendations as select 7 as mine")
    with pytest.raises(SqlrecError, match="did not make"):
        rec.build()
    assert rec.query("select * from recommendations").mine.tolist() == [7]


@pytest.mark.real_data
def test_both_plans_give_the_same_ranks_on_lastfm(shared, monkeypatch):
    monkeypatch.setattr(plans, "TERMS_TO_START_NUMBA", 0)
    found = []
    for sql_only in (True, False):
        with sqlrec.connect(":memory:", memory_limit="1GB") as rec:
            run = knn(rec, shared / "lastfm" / "user_artists.dat", sql_only=sql_only)
            assert run.plan.item() == ("sql" if sql_only else "compiled")
            found.append(
                [rec.query(f"select * from {name}") for name in ("recommendations", "similar_items")]
            )
    for sql, compiled in zip(*found, strict=True):
        pd.testing.assert_frame_equal(sql, compiled, check_exact=True)
