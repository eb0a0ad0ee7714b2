"""What a load does to the tables that are there."""

import random
import re
from collections import Counter
from datetime import date, datetime

import duckdb
import pandas as pd
import pytest

import sqlrec
from sqlrec import SqlrecError
from sqlrec.commands.load import loader
from sqlrec.ingest.options import ReadOptions
from tests.load_helpers import counts, load, stored, write


def test_events_have_the_documented_columns_however_they_arrive(rec):
    expected = {
        "user_id": "VARCHAR",
        "item_id": "VARCHAR",
        "timestamp": "TIMESTAMP",
        "event": "VARCHAR",
        "rating": "DOUBLE",
        "quantity": "DOUBLE",
        "basket_id": "VARCHAR",
        "price": "DOUBLE",
        "load_id": "INTEGER",
    }
    for rows in ("u1,a", "u1,a / u2,", f"{'u' * 40},a"):
        load(rec, f"user,item / {rows}", replace=True)
        assert list(rec.engine.columns(rec.store().table("events")).items()) == list(expected.items())


def test_the_same_file_twice_counts_once_and_equal_rows_stay(rec):
    text = "user,item / u1,a / u1,a / u2,b"
    assert load(rec, text) == (3, 0, 0)
    assert load(rec, text) == (0, 3, 0)
    assert rec.store().state.events_version == 1
    assert load(rec, text + " / u1,a") == (1, 3, 0)
    assert rec.store().state.events_version == 2


def test_as_many_rows_with_the_same_ids_paired_otherwise_are_new(rec):
    load(rec, "user,item / a,b / c,d")
    assert load(rec, "user,item / a,d / c,b") == (2, 0, 0)
    assert load(rec, "user,item / b,a / d,c / d,a / b,c") == (4, 0, 0)


@pytest.mark.parametrize("seed", range(3))
def test_overlapping_exports_leave_each_row_as_often_as_any_one_file_has_it(rec, seed):
    pick = random.Random(seed)
    files, expected = [], Counter()
    for number in range(4):
        days = [None, *(datetime(2026, 1, day) for day in range(1 + 2 * number, 6 + 2 * number))]
        rows = [(pick.choice("uv"), pick.choice("ab"), pick.choice(days)) for _ in range(40)]
        lines = [f"{user},{item},{day or ''}" for user, item, day in rows]
        files.append(write(" / ".join(["user,item,time", *lines]), f"{number}.csv"))
        expected |= Counter(rows)
    first, _, _ = counts(rec.load(files[:2]))
    second, _, _ = counts(rec.load(files[2:]))
    assert first + second == expected.total()
    assert Counter(stored(rec, "user_id, item_id, timestamp")) == expected
    with rec.engine.scratch_space():
        staged = loader.stage_events(rec.engine, files, ReadOptions())
        assert Counter(stored(rec, "user_id, item_id, timestamp", staged)) == expected


def test_a_days_load_reads_only_that_days_blocks(monkeypatch):
    with sqlrec.connect("big.duckdb") as rec:
        rec.load(
            pd.DataFrame({"user": 1, "item": 2, "time": pd.date_range("2020", periods=500_000, freq="min")})
        )
    with sqlrec.connect("big.duckdb") as rec:
        plans, append = [], rec.engine.append

        def profiled(name, select):
            plans.append(rec.engine.rows(f"explain (analyze, format json) {select}").values[0][1])
            append(name, select)

        monkeypatch.setattr(rec.engine, "append", profiled)
        assert load(rec, "user,item,time / 1,2,2020-12-13 05:19:00 / 1,2,2020-12-14 00:00:00") == (1, 1, 0)
    scanned = sum(map(int, re.findall(r'"rows_scanned": (\d+)', plans[0])))
    assert 0 < scanned < 130_000


def test_staging_stores_nothing_and_follows_the_stored_id_rule(rec):
    load(rec, "user,item / 1.0,a")
    before = rec.store().state
    with rec.engine.scratch_space():
        staged = loader.stage_events(
            rec.engine, [write("who,item / 2.0,b / x,c")], ReadOptions(user_column="who"), before
        )
        assert stored(rec, table=staged) == [("2", "b"), ("x", "c")]
    assert (stored(rec), rec.store().state) == ([("1", "a")], before)


def test_other_column_names_are_taken_for_another_data_set(rec):
    load(rec, "user,item / u1,a")
    assert load(rec, "ITEM,note,User / b,x,u2") == (1, 0, 0)
    with pytest.raises(SqlrecError, match=r"append=True.*replace=True.*`db`"):
        load(rec, "userId,movieId / 1,2")
    assert load(rec, "userId,movieId / 1,2", append=True) == (1, 0, 0)
    assert load(rec, "userId,movieId / 1,3") == (1, 0, 0)
    assert load(rec, "customer,sku / c,s", replace=True) == (1, 0, 0)
    assert stored(rec) == [("c", "s")]
    with pytest.raises(SqlrecError, match="another data set"):
        load(rec, "user,item / u1,a")


@pytest.mark.parametrize("kind", ["events", "items"])
def test_an_empty_export_adds_nothing_and_replaces_nothing(rec, kind):
    load(rec, "user,item / u1,a", as_=kind)
    assert load(rec, "user,item", as_=kind) == (0, 0, 0)
    with pytest.raises(SqlrecError, match="no usable row"):
        load(rec, "user,item", as_=kind, replace=True)
    assert stored(rec, "item_id", kind) == ["a"]


def test_a_database_built_on_a_source_table_takes_no_events():
    connection = duckdb.connect()
    connection.execute("create table orders as from (values ('u1', 'a'), ('u2', 'b')) as t(user_id, item_id)")
    sqlrec.connect(connection, source="orders").build(model="popular")
    rec = sqlrec.connect(connection)
    with pytest.raises(SqlrecError, match="`source`"):
        load(rec, "user,item / u1,a")
    assert load(rec, "item / a", as_="items") == (1, 0, 0)


def test_someone_elses_events_table_is_left_alone():
    connection = duckdb.connect()
    connection.execute("create table events as select 1 as mine")
    with pytest.raises(SqlrecError, match="did not make"):
        load(sqlrec.connect(connection, schema="main"), "user,item / u1,a", replace=True)
    assert connection.sql("from events").fetchall() == [(1,)]


@pytest.mark.parametrize(
    "url", ["postgresql://me:hunter2@localhost/shop", "mysql://me:hunter2@localhost/shop"]
)
def test_a_refused_url_is_not_repeated(cli, url):
    refusal = cli("load", url, ok=False).err
    assert "postgresql" in refusal.lower()
    assert "hunter2" not in refusal


def test_item_columns_get_the_type_of_all_their_values(rec):
    load(
        rec,
        "id;Title;price;stock;code;added;new;Available;size;phone / "
        "a;1984;1.299,50 €;3;007;31.01.2026;yes;0;10;+4930123456 / "
        "b;'=2001;2,5 €;n/a;12;01.02.2026;No;In stock;XL;+4930654321 / Total;;1.302;3;;;;;;",
        as_="items",
    )
    assert stored(rec, "*", "items") == [
        ("a", "1984", 1299.5, 3, "007", date(2026, 1, 31), True, False, "10", "+4930123456"),
        ("b", "=2001", 2.5, None, "12", date(2026, 2, 1), False, True, "XL", "+4930654321"),
    ]
    assert stored(rec, "item_id", "items where price < 10 and available") == ["b"]


def test_an_unclear_available_is_refused(rec):
    with pytest.raises(SqlrecError, match='line 3: "soon" in "available"'):
        load(rec, "item,available / a,true / b,soon", as_="items")


def test_reloading_items_updates_rows_and_keeps_what_the_file_lacks(rec):
    load(rec, "item,title,Price,colour,code / a,Tea,2,,x / b,Jam,3,,y / c,Oil,4,,z", as_="items")
    update = "sku,price,colour,code,stock / b,3.5,7,1.10,1 / d,1,8,2,0 / d,,9,2,5"
    assert load(rec, update, as_="items") == (2, 0, 1)
    assert stored(rec, "item_id, title, price, colour, code, stock", "items") == [
        ("a", "Tea", 2, None, "x", None),
        ("b", "Jam", 3.5, 7, "1.10", 1),
        ("c", "Oil", 4, None, "z", None),
        ("d", None, None, 9, "2", 5),
    ]
    assert load(rec, update, as_="items") == (0, 2, 1)
    assert rec.store().state.items_version == 2
    load(rec, "item / e", as_="items", replace=True)
    assert stored(rec, "*", "items") == ["e"]


def test_odd_item_headers_and_typed_sources(rec):
    load(
        rec, 'sku,item_id,"a""; --",rowid,x,X, / k,1,2,9,4,5, / j,1,2,3,4,5,', as_="items", item_column="sku"
    )
    load(rec, "sku,rowid / j,1", as_="items")
    assert list(rec.engine.columns("items")) == ["item_id", "item_id_2", 'a"; --', "rowid", "x", "X_2"]
    load(rec, '{"sku": 1, "tags": ["a", "b"]} / {"sku": 2, "price": 1.5}', as_="items", replace=True)
    rec.load(
        pd.DataFrame({"sku": [3], "price": [2], "kind": pd.Categorical(["x"]), "available": [0]}), as_="items"
    )
    assert stored(rec, "item_id, tags, price, kind, available", "items") == [
        ("1", ["a", "b"], None, None, None),
        ("2", None, 1.5, None, None),
        ("3", None, 2, "x", False),
    ]


def test_users_keep_their_own_columns_and_a_later_file_updates_them(rec):
    assert load(rec, "Customer ID,country,age / ann,DE,31 / bob,FR,", as_="users") == (2, 0, 0)
    assert load(rec, "id,country / bob,BE / ann,DE", as_="users") == (1, 1, 0)
    assert stored(rec, "user_id, country, age", "users") == [("ann", "DE", 31), ("bob", "BE", None)]


def test_tags_keep_their_repeats(rec):
    text = "userId,movieId,tag / 1,7,funny / 2,7,funny / 2,8,"
    assert load(rec, text, as_="tags") == (2, 0, 1)
    assert load(rec, text, as_="tags") == (0, 2, 1)
    assert stored(rec, "*", "tags") == [("7", "funny")] * 2


def follows(rec):
    return sorted(stored(rec, "*", "follows"))


def test_the_latest_word_on_a_link_stands_in_any_order_of_rows_and_files(rec):
    header = "user,friend,date,event / "
    old = header + "a,b,2026-01-01,follow / a,c,2026-01-01,follow"
    load(
        rec,
        header + "a,b,2026-01-02,Unfollow / a,c,2026-01-03,follow / a,c,2026-01-02,unfollow",
        as_="follows",
    )
    assert load(rec, old, as_="follows") == (0, 2, 0)
    assert follows(rec) == [("a", "c", 1)]
    assert rec.store().state.follows_version == 1


def test_without_times_the_later_row_or_load_stands(rec):
    for event, expected in (("follow", 1), ("unfollow", 0), ("follow", 1)):
        assert load(rec, f"follower,followee,action / a,b,unfollow / a,b,{event}", as_="follows") == (2, 0, 0)
        assert len(follows(rec)) == expected


def test_links_take_weights_positions_and_the_users_id_rule(rec):
    load(rec, "user,item / 1.0,a")
    assert load(rec, "1.0 x 0.5 / x 1.0 2 / x x 1", as_="follows", no_header=True, weight_column=3) == (
        2,
        0,
        1,
    )
    assert follows(rec) == [("1", "x", 0.5), ("x", "1", 2)]


def test_an_unknown_link_event_needs_the_settings_file():
    text = "user,followed,event / a,b,pin / a,c,pin / a,b,unpin"
    with pytest.raises(SqlrecError, match=r'line 2: "pin".*cancels'):
        load(sqlrec.connect(":memory:"), text, as_="follows")
    write('[events] / cancels = { unpin = "pin" }', "sqlrec.toml")
    rec = sqlrec.connect(":memory:")
    load(rec, text, as_="follows")
    assert follows(rec) == [("a", "c", 1)]


def test_without_the_settings_file_link_events_are_read_as_at_the_last_build():
    settings = write('[events] / cancels = { unpin = "pin" }', "sqlrec.toml")
    with sqlrec.connect("shop.duckdb") as rec:
        rec.build(write("user,item,event / a,x,view / b,x,view"), model="popular")
    settings.unlink()
    with sqlrec.connect("shop.duckdb") as rec:
        load(rec, "user,followed,event / a,b,pin / a,c,pin / a,b,unpin", as_="follows")
        assert follows(rec) == [("a", "c", 1)]


@pytest.mark.parametrize(("third", "weight"), [("0.5", 0.5), ("1767225600", 1), ("2026-01-01", 1)])
def test_an_edge_lists_third_column_is_its_weight_unless_it_is_a_time(rec, third, weight):
    load(rec, f"1 2 {third}", as_="follows", no_header=True)
    assert follows(rec) == [("1", "2", weight)]


def test_reloaded_items_and_stored_lists_change_together(rec, monkeypatch):
    listed = "recommendations where user_id = 'u1' order by rank"
    load(rec, "user,item / u1,a / u2,a / u2,b / u3,a / u3,b / u3,c")
    rec.build(model="item-knn")
    assert stored(rec, "item_id", listed) == ["b", "c"]
    load(rec, "item,available / a,yes / b,no / c,yes", as_="items")
    assert stored(rec, "item_id", listed) == ["c"]

    def interrupt():
        raise KeyboardInterrupt

    monkeypatch.setattr("sqlrec.commands.load.items.relist", lambda *_: interrupt)
    with pytest.raises(KeyboardInterrupt):
        load(rec, "item,available / b,yes", as_="items")
    assert stored(rec, "available", "items") == [True, False, True]
    assert rec.store().state.items_version == 1


def test_integer_ids_in_a_frame_come_back_as_integers(rec):
    orders = pd.DataFrame({"user_id": [1, 2, 2], "item_id": [10, 10, 2**62 + 1]})
    rec.build(orders, model="item-knn")
    for lists in (rec.recommend(1), rec.query("from recommendations")):
        assert lists.merge(orders, on="item_id")["item_id"].tolist() == [2**62 + 1]
    assert rec.similar(10)["similar_id"].tolist() == [2**62 + 1]
    load(rec, "user_id,item_id / 1,007")
    assert rec.query("from events")["item_id"].tolist()[-2:] == [str(2**62 + 1), "007"]
