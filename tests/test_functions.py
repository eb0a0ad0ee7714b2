"""`recommend_user` and `recommend_cart`. The contract holds them to `recommend` for every model."""

import shutil
from pathlib import Path

import duckdb
import pandas as pd
import psycopg
import pytest

import sqlrec
from tests.function_helpers import assert_functions_agree
from tests.helpers import events, random_events
from tests.servers import postgres  # noqa: F401
from tests.warehouse_helpers import SOURCES, local_site, put_site

RULES = """
[rules]
where = "minutes <= 60 -- quick ones"
max_per_category = 2
boost = "sqrt(margin)"
exclude_users = ["u17"]
exclude_items = ["r2"]

[experiment]
name = "x"
arms = { item-knn = 1, social = 1 }
"""


def listed(path, call):
    with duckdb.connect(path, read_only=True) as client:
        return [item for (item,) in client.sql(f"select item_id from {call}").fetchall()]


@pytest.mark.slow
def test_they_obey_rules_and_arms_in_a_renamed_file_and_a_restored_backup():
    Path("sqlrec.toml").write_text(RULES)
    with local_site("site.duckdb") as rec:
        rec.build()
        assert_functions_agree(rec, ["u1", "u2", "u3", "u17"])
        assert {rec.query(f"from recommend_user('u{n}')").arm[0] for n in (1, 2, 3)} == {"item-knn", "social"}
        expected = rec.recommend("u1").item_id.tolist()
        rec.query("export database 'backup'")
    with duckdb.connect("restored.duckdb") as client:
        client.sql("import database 'backup'")
    for path in ("restored.duckdb", shutil.move("site.duckdb", "moved.duckdb")):
        assert listed(path, "recommend_user('u1')") == expected


@pytest.mark.slow
def test_they_follow_events_a_build_a_load_of_items_a_rollback_and_forget(caplog):
    def run(method, *arguments, **options):
        with sqlrec.connect("shop.duckdb") as rec:
            getattr(rec, method)(*arguments, **options)
        return [listed("shop.duckdb", call) for call in ("recommend_user(7, 1)", "recommend_cart(['a'], 1)")]

    log = events("7:a 1:a,x 2:a,x 3:a,y 4:z 5:z 6:z")
    assert run("build", log, model="item-knn") == [["x"], ["x"]]
    assert run("build", model="popular", default=True) == [["z"], ["z"]]
    assert run("rollback") == [["x"], ["x"]]
    assert run("load", events("7:x")) == [["y"], ["x"]]
    assert run("load", pd.DataFrame({"item_id": ["x"], "available": [False]}), "items") == [["y"], ["y"]]
    assert run("build") == [["y"], ["y"]]
    assert run("forget", "3") == [["z"], ["z"]]
    assert run("build", model="popular", default=True) == [["z"], ["z"]]
    assert "did not make" not in caplog.text


def test_odd_arguments_give_no_error_and_a_function_of_the_users_own_is_left_alone(rec, caplog):
    rec.build(events("u1:a,b u2:a,c"), model="item-knn")
    lengths = {"recommend_user('u1', 0)": 0, "recommend_user('u1', -1)": 0, "recommend_user(null, 2)": 2}
    for call, length in (
        lengths | {"recommend_cart([])": 3, "recommend_cart(['a', null, 'a', '?'])": 2}
    ).items():
        assert len(rec.query(f"with items as (select 1) from {call}")) == length
    rec.query("create or replace macro recommend_cart(x) as table select 42 as mine")
    rec.build()
    assert rec.query("from recommend_cart(1)").mine.item() == 42
    assert "recommend_cart that sqlrec did not make" in caplog.text


def test_a_copy_with_no_threshold_gives_the_databases_own_ranks():
    Path("sqlrec.toml").write_text("[rules]\npublish_min_users = 0\nmax_per_category = 3")
    items = pd.DataFrame({"item_id": [f"i{n}" for n in range(27)], "category": [n % 7 for n in range(27)]})
    with sqlrec.connect(":memory:") as rec:
        rec.load(items, "items")
        rec.build(random_events(5, rows=120), model="item-knn", publish="copy.duckdb")
        with sqlrec.connect("copy.duckdb") as copy:
            assert_functions_agree(copy, ["u1", "nobody"], [["i1", "i9"]])
            for cart in (["i0"], ["i3", "i20"], ["i26"]):
                ours, theirs = (
                    each.recommend(item=cart, n=30)[["item_id", "source"]] for each in (rec, copy)
                )
                pd.testing.assert_frame_equal(ours, theirs)


def test_a_cart_in_a_copy_follows_only_pairs_that_three_users_share(rec):
    rec.build(
        events("1:a,b 2:a,b 3:a,b 4:a,rare 5:a,rare 6:c 7:c 8:c"), model="item-knn", publish="copy.duckdb"
    )
    assert rec.recommend(item="a").item_id.tolist() == ["b", "rare", "c"]
    with duckdb.connect("copy.duckdb", read_only=True) as client:
        found = client.sql("select item_id, source from recommend_cart(['a'])").fetchall()
    assert found == [("b", "item-knn"), ("c", "popular"), ("rare", "popular")]


@pytest.mark.postgres
def test_a_role_that_may_only_execute_them_gets_lists_and_no_events(postgres):  # noqa: F811
    Path("sqlrec.toml").write_text(RULES)
    put_site(postgres)
    postgres.sql("create role site_a login; create role site_b login")
    call = "select item_id from sqlrec.recommend_user('u1', 5)"
    with postgres.connect(**SOURCES) as rec:
        rec.build(publish="copy.duckdb")
        postgres.sql("grant usage on schema sqlrec to site_a, site_b")
        postgres.sql("grant execute on function sqlrec.recommend_user, sqlrec.recommend_cart to site_a")
        assert_functions_agree(rec, ["u1", "u2", "u3", "u17"])
        first = rec.recommend("u1").item_id[0]
        postgres.sql(f"update shop.items set available = false where item_id = '{first}'")
        rec.build()
        expected = [(item,) for item in rec.recommend("u1", n=5).item_id]
    assert (first,) not in expected
    assert len(listed("copy.duckdb", "recommend_cart(['r1'])")) == 10
    postgres.sql("set role site_a")
    assert postgres.sql(call) == expected
    for role, statement in (("a", "table shop.events"), ("a", "table sqlrec.recommendations"), ("b", call)):
        postgres.sql(f"set role site_{role}")
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            postgres.sql(statement)


@pytest.mark.postgres
def test_they_read_the_real_table_and_keep_their_grants_when_the_type_of_ids_changes(postgres):  # noqa: F811
    postgres.put("orders", events("1:10 2:10,20 3:30 4:30").astype(int))
    postgres.sql("create role site_c")
    call = "select item_id from sqlrec.recommend_user('1', 1)"
    with postgres.connect(source="orders") as rec:
        rec.build(model="item-knn")
        postgres.sql(
            "grant usage on schema sqlrec to site_c; grant execute on function sqlrec.recommend_user to site_c"
        )
        assert postgres.sql(call) == [(20,)]
        postgres.sql("alter table orders alter item_id type text")
        rec.build()
    postgres.sql("set role site_c; create temporary table orders (user_id bigint, item_id text)")
    assert postgres.sql(call) == [("20",)]
