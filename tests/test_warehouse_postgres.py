"""What is particular to PostgreSQL: readers, failures, names, passwords and moving tables."""

import threading
from pathlib import Path

import pandas as pd
import pytest

import sqlrec
from benchmarks.postgres_server import free_port
from sqlrec.engines.postgres import plans as warehouses
from sqlrec.errors import SqlrecError
from tests.helpers import events
from tests.servers import Database, postgres  # noqa: F401

pytestmark = [pytest.mark.postgres, pytest.mark.xdist_group("postgres")]
KNN = ("--model", "item-knn")


@pytest.fixture
def shop(request):
    server = request.getfixturevalue("postgres")
    server.put("orders", events("u1:a,b u2:a,b,c"))
    return server


def build(shop, model="item-knn", **options):
    with sqlrec.connect(shop.url, source="orders") as rec:
        rec.build(model=model, **options)


def tables(shop):
    return shop.sql(
        "select relname from pg_class where relname ~ '^sqlrec' and relkind in ('r', 'v') order by 1"
    )


def test_odd_names_work_and_ids_keep_their_types(shop, cli):
    table = '"My Shop"."It\'s ""Orders"" 100%"'
    shop.sql(f'create schema "My Shop"; create table {table} ("Who %s" uuid, "The ""Thing""" bigint)')
    one, two = (f"00000000-0000-0000-0000-00000000000{last}" for last in "12")
    shop.sql(f"insert into {table} values ('{one}', 9), ('{two}', 9), ('{two}', 10)")
    place = ("--db", shop.url, "--schema", 'Re"cs 1')
    columns = ("--user-column", "Who %s", "--item-column", 'The "Thing"')
    cli("build", *place, *KNN, "--source", 'My Shop.It\'s "Orders" 100%', *columns)
    joined = f'select item_id from "Re""cs 1".recommendations join {table} on "Who %s" = user_id'
    assert shop.sql(joined) == [(10,)]
    found = cli("recommend", *place, "--user", one, "--format", "json").rows
    assert [(row["user_id"], row["item_id"]) for row in found] == [(one, 10)]
    assert cli("recommend", *place, "--user", "no such id", "--format", "json").rows[0]["item_id"] == 9
    assert cli("similar", *place, "--item", 9, "--format", "json").rows[0]["similar_id"] == 10
    assert cli("query", "select count(*) as n from runs", *place, "--format", "json").rows == [{"n": 1}]
    assert "item-knn" in cli("status", *place).out
    cli("export", "recommendations", "--to", "out.csv", *place)
    assert pd.read_csv("out.csv").item_id.tolist() == [10]


def test_an_open_reader_neither_blocks_a_build_nor_is_left_on_old_rows(shop):
    build(shop)
    shop.sql("create view mine as select user_id, item_id from sqlrec.recommendations")
    reader = Database(shop.url)
    reader.sql("begin isolation level repeatable read")
    contexts = [
        "select * from mine",
        "select * from sqlrec.similar_items",
        "select * from sqlrec.cooccurrence",
    ]
    before = [sorted(reader.sql(context)) for context in contexts]
    shop.sql("insert into orders values ('u1', 'c'), ('u1', 'd')")
    build(shop, ["item-knn", "popular"])
    assert [sorted(reader.sql(context)) for context in contexts] == before
    reader.sql("commit")
    assert reader.sql("select * from mine") == [("u2", "d")]
    reader.connection.close()


def test_a_new_default_waits_for_a_reader_of_cooccurrence_without_holding_up_others(shop):
    build(shop)
    reader = Database(shop.url)
    reader.sql("begin; select * from sqlrec.cooccurrence")
    builder = threading.Thread(target=build, args=(shop, "popular"), kwargs={"default": True})
    builder.start()
    shop.sql("set lock_timeout = '5s'")
    while builder.is_alive() and not shop.sql("select 1 from pg_locks where not granted"):
        assert shop.sql("select distinct model from sqlrec.recommendations") == [("item-knn",)]
    assert len(shop.sql("select * from sqlrec.cooccurrence")) == 6
    reader.connection.close()
    builder.join()
    assert shop.sql("select distinct model from sqlrec.similar_items") == [("popular",)]


def test_new_id_types_keep_grants_and_lock_no_reader_out_until_the_commit(shop, monkeypatch):
    build(shop)
    shop.sql("grant select on sqlrec.recommendations, sqlrec.similar_items to public")
    shop.sql("alter table orders alter item_id type integer using ascii(item_id)")
    reader, waits = Database(shop.url), []
    reader.sql("begin; select * from sqlrec.recommendations")
    shop.sql("set lock_timeout = '5s'")

    def read_while_it_waits(_):
        # By now all the new rows are written.
        waits.append(shop.sql("select item_id from sqlrec.all_recommendations"))
        assert len(shop.sql("select * from sqlrec.cooccurrence, sqlrec.similar_items")) == 36
        reader.connection.close()

    monkeypatch.setattr("time.sleep", read_while_it_waits)
    build(shop, ["item-knn", "popular"])
    assert waits[0] == [("c",)]
    assert shop.sql("select item_id from sqlrec.recommendations") == [(99,)]
    assert shop.sql("select min(item_id) from sqlrec.cooccurrence") == [(97,)]
    for name in ("recommendations", "similar_items"):
        assert shop.sql(f"select has_table_privilege('public', 'sqlrec.{name}', 'select')") == [(True,)]
    assert not [name for (name,) in tables(shop) if "draft" in name or "replaced" in name]


def test_a_table_gains_a_column_under_a_users_view(shop):
    with sqlrec.connect(shop.url) as rec:
        store = rec.store()
        with store.publishing():
            store.put_table("numbers", "select 1 as a")
        shop.sql("create view mine as select * from sqlrec.numbers")
        with store.publishing():
            store.put_table("numbers", f"select a + 1 as a, 0 as b from {store.table('numbers')}")
            store.append("numbers", f"select a + 1, 1 from {store.table('numbers')}")
    assert shop.sql("select * from sqlrec.numbers join mine using (a) order by a") == [(2, 0), (3, 1)]


def test_a_failure_while_publishing_leaves_the_old_results_and_no_scratch(shop):
    build(shop)
    before = tables(shop)
    shop.sql("alter table sqlrec.recommendations add check (item_id <> 'd')")
    shop.sql("insert into orders values ('u1', 'd')")
    with sqlrec.connect(shop.url) as rec:
        with pytest.raises(SqlrecError, match="check constraint"):
            rec.build(model=["popular", "item-knn"])
        assert tables(shop) == before
        assert rec.query("select item_id from all_recommendations").item_id.tolist() == ["c"]


def test_workers_give_the_same_lists_and_leave_no_table_of_theirs_or_of_a_killed_build(shop, monkeypatch):
    monkeypatch.setattr(warehouses, "ENTRIES_FOR_WORKERS", 0)
    shop.sql("create schema sqlrec; create unlogged table sqlrec.sqlrec_work_0_left ()")
    shop.sql("create unlogged table sqlrec.theirs ()")
    build(shop)
    assert shop.sql("select user_id, item_id from sqlrec.recommendations") == [("u1", "c")]
    unlogged = "select relname from pg_class where relpersistence = 'u' and relkind = 'r'"
    assert shop.sql(unlogged) == [("theirs",)]
    Path("sqlrec.toml").write_text('[rules]\nboost = "1e308"')
    with pytest.raises(SqlrecError, match="overflow"):
        build(shop)
    assert shop.sql(unlogged) == [("theirs",)]


def test_models_can_change_shape_and_be_dropped_under_a_users_view(shop):
    build(shop, ["item-knn", "popular"])
    shop.sql("create view mine as select * from sqlrec.cooccurrence")
    build(shop, settings={"similarity": "graph"})
    build(shop, "popular", default=True, drop="item-knn")
    assert len(shop.sql("select * from mine")) == 6
    assert not [name for (name,) in tables(shop) if "knn" in name]


def test_a_new_id_type_is_published_unless_a_users_view_would_be_lost(shop):
    build(shop)
    shop.sql("create view mine as select * from sqlrec.recommendations")
    shop.sql("alter table orders alter item_id type integer using ascii(item_id)")
    with pytest.raises(SqlrecError, match="view mine"):
        build(shop)
    assert shop.sql("select item_id from mine") == [("c",)]
    shop.sql("drop view mine")
    build(shop)
    assert shop.sql("select item_id from sqlrec.recommendations") == [(99,)]


def test_a_new_id_type_for_only_some_models_names_the_fix(shop):
    build(shop, ["item-knn", "popular"])
    shop.sql("alter table orders alter item_id type integer using ascii(item_id)")
    with pytest.raises(SqlrecError, match="integer in item-knn, text in popular"):
        build(shop)


def test_someone_elses_table_is_never_replaced(shop, rec):
    shop.sql("create schema sqlrec; create table sqlrec.recommendations as select 1 as theirs")
    with pytest.raises(SqlrecError, match="did not make"):
        build(shop)
    rec.build(events("u1:a u2:a,b"), model="popular")
    with pytest.raises(SqlrecError, match="did not make"):
        rec.export("recommendations", shop.url, table="sqlrec.recommendations")
    assert shop.sql("select * from sqlrec.recommendations") == [(1,)]


def test_a_role_needs_only_its_own_schema(shop):
    shop.sql("create role analyst login password 'p@ss/w'; create schema sqlrec authorization analyst")
    shop.sql("grant select on orders to analyst")
    with sqlrec.connect(
        f"postgresql://analyst:p%40ss%2Fw@{shop.url.partition('@')[2]}", source="Orders"
    ) as rec:
        rec.build(model="item-knn")
        assert rec.recommend("u1").item_id.tolist() == ["c"]


def test_a_second_build_is_refused_while_one_runs(shop):
    with sqlrec.connect(shop.url) as first:
        with first.engine.scratch_space(), pytest.raises(SqlrecError, match="Another sqlrec"):
            build(shop)
        build(shop)


def test_query_changes_nothing(shop, cli):
    build(shop)
    assert "read-only" in cli("query", "delete from orders", "--db", shop.url, ok=False).err
    assert shop.sql("select count(*) from orders") == [(5,)]


def test_no_password_is_shown(shop, cli):
    password, address = shop.url.split(":")[2].split("@")[0], shop.url.partition("@")[2]
    closed = f"127.0.0.1:{free_port()}/shop"
    for url in (
        f"postgresql://tester:hunter2@{address}",
        f"postgresql://{address}?user=tester&password=hunter2",
        f"postgresql://tester:hunter2@{closed}",
        f"postgresql://tester:x@hunter2@{closed}",
        f"postgresql://tester:x/hunter2@{closed}",
        f"postgresql://tester:hunter2%zz@{closed}",
        f"postgresql://tester:hunter2 x@{closed}",
        f"postgresq://tester:hunter2@{closed}",
        "host=127.0.0.1 password=hunter2",
    ):
        assert "hunter2" not in str(cli("build", "--db", url, "--source", "orders", ok=False))
    place = ("--db", shop.url, "--source", "orders")
    shown = [
        cli("build", *place, *KNN),
        cli("build", "--db", shop.url, "--source", "missing", ok=False),
        cli("status", *place),
        cli("compile", "--dialect", "postgres", *place),
        shop.sql("select * from sqlrec.runs"),
        shop.sql("select * from sqlrec.sqlrec_state"),
    ]
    assert password not in str(shown)


def test_a_table_survives_the_trip_down_and_up(shop, rec):
    odd = ["007", "7", 'a,"b"', "two\nlines", "\\.", "é日本", "=1+1"]
    shop.sql("create table visits (user_id numeric, sku text, time timestamptz, rating numeric(2, 1))")
    for item in odd:
        shop.connection.execute(
            "insert into visits values (12345678901234567890123, %s, '2026-03-01 23:30-05', 4.5)", [item]
        )
    assert rec.load(shop.url, table="visits").loaded.item() == len(odd)
    rec.export("events", shop.url, table="Out.Events")
    shop.sql('create view mine as select user_id, item_id, timestamp, rating from "Out"."Events"')
    moment = pd.Timestamp("2026-03-02 04:30")
    assert sorted(shop.sql("select * from mine")) == [
        ("12345678901234567890123", item, moment, 4.5) for item in sorted(odd)
    ]
    rec.load(events("u1:a"), replace=True)
    rec.export("events", shop.url, table="Out.Events")
    assert shop.sql("select * from mine") == [("u1", "a", None, None)]


def test_an_export_keeps_the_id_types_of_its_source_or_its_target_while_the_ids_fit(shop, rec):
    shop.sql("alter table orders alter user_id type uuid using md5(user_id)::uuid")
    joined = "select count(*) from copied join orders using (user_id)"
    with sqlrec.connect(shop.url, source="orders") as remote:
        remote.build(model="item-knn")
        remote.export("recommendations", shop.url, table="copied")
    assert shop.sql(joined) == [(2,)]
    rec.load(shop.url, table="orders")
    rec.build(model="item-knn")
    rec.export("recommendations", shop.url, table="copied")
    assert shop.sql(joined) == [(2,)]
    # It is a uuid to PostgreSQL, but would come back with hyphens.
    rec.build(events(f"{'0' * 32}:a u2:a,b"), model="item-knn", replace=True)
    rec.export("recommendations", shop.url, table="copied")
    assert shop.sql("select user_id from copied") == [("0" * 32,)]


def test_ids_that_were_loaded_from_postgres_go_back_with_their_types(shop, rec):
    shop.sql("alter table orders alter user_id type uuid using md5(user_id)::uuid")
    shop.sql("alter table orders alter item_id type numeric(9, 0) using ascii(item_id)")
    rec.build(shop.url, table="orders", model="user-knn")
    for name, owner in (("similar_items", "item_id"), ("similar_users", "user_id")):
        rec.export(name, shop.url)
        assert shop.sql(f"select 1 from {name} as found join orders on orders.{owner} = found.similar_id")
    rec.export("recommendations", shop.url)
    assert shop.sql("select distinct r.item_id from recommendations r join orders using (user_id)") == [(99,)]


def test_lists_and_empty_tables_travel(shop, rec):
    shop.sql("""create table things as select 'a' as item_id, array['x, y', 'it''s "z"'] as tags""")
    rec.load(shop.url, "items", table="things")
    assert list(rec.query("select tags from items").tags[0]) == ["x, y", 'it\'s "z"']
    rec.export("items", shop.url, table="copied")
    assert shop.sql("select tags from copied") == [(["x, y", 'it\'s "z"'],)]
    rec.build(events("u1:a"), model="popular")
    rec.export("recommendations", shop.url)
    assert shop.sql("select * from recommendations") == []


def test_with_no_events_the_advice_is_to_name_a_table(shop, cli):
    shop.sql("delete from orders")
    for source in ((), ("--source", "orders")):
        status = cli("status", "--db", shop.url, *source).out
        for said in (status, cli("build", "--db", shop.url, *source, ok=False).err):
            assert "--source" in said
            assert "sqlrec load" not in said


def test_order_lines_give_titles_under_their_own_id_type(shop):
    shop.sql("create table titled (customer integer, sku bigint, product_name text)")
    shop.sql("insert into titled values (1, 10, 'Tea'), (2, 10, 'Tea'), (3, 10, 'damaged'), (2, 20, 'Jam')")
    with sqlrec.connect(shop.url, source="titled", schema="titles") as rec:
        rec.build(model="item-knn")
        shop.sql("insert into titled values (2, 30, 'Egg')")
        rec.build()
        assert rec.recommend(1)[["item_id", "title"]].values.tolist() == [[20, "Jam"], [30, "Egg"]]
        assert rec.query("select title from titles.recommend_user('1')").title.tolist() == ["Jam", "Egg"]
