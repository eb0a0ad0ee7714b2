"""PostgreSQL as companies run it: behind a pooler, replicated, and with narrow roles."""

import re
from pathlib import Path

import numpy as np
import pytest

import sqlrec
from benchmarks.postgres_server import running_postgres
from sqlrec.engines.postgres import engine, plans
from sqlrec.errors import SqlrecError
from tests.helpers import events
from tests.servers import Database, pgbouncer, postgres  # noqa: F401

pytestmark = [pytest.mark.postgres, pytest.mark.xdist_group("postgres")]
DOCS = Path(__file__).parent.parent / "docs"
LISTS = "select user_id, item_id from sqlrec.recommendations"
SESSION = """
select name, setting from pg_settings where name <> 'application_name'
union all select 'locks', count(*)::text from pg_locks where locktype = 'advisory' and pid = pg_backend_pid()
union all select 'temporary', count(*)::text from pg_class where relnamespace = pg_my_temp_schema()
union all select 'process', pg_backend_pid()::text
"""


@pytest.fixture
def shop(request):
    server = request.getfixturevalue("postgres")
    server.put("orders", events("u1:a,b u2:a,b,c"))
    return server


def build(url, **options):
    with sqlrec.connect(url, source="orders") as rec:
        rec.build(model="item-knn", **options)


def as_role(shop, name):
    role = f"{name}_{shop.connection.info.dbname}"
    shop.sql(f"create role {role} login password 'secret'")
    return role, f"postgresql://{role}:secret@{shop.url.partition('@')[2]}"


def test_through_a_transaction_pooler_commands_work_and_leave_the_session_as_it_was(shop, cli):
    with pgbouncer(shop, "transaction", size=1) as url:
        other = Database(url)
        before = other.sql(SESSION)
        for command, ok in [
            (("build", "--source", "orders"), True),
            (("recommend", "--user", "u1"), True),
            (("evaluate", "--model", "item-knn", "--split", "random"), True),
            (("query", "select * from runs"), True),
            (("query", "delete from orders"), False),
            (("export", "recommendations", "--to", url, "--table", "copied"), True),
            (("build", "--set", "weighting=rating"), False),
        ]:
            cli(*command, "--db", url, ok=ok)
            assert other.sql(SESSION) == before, command
        other.connection.close()
    assert shop.sql(LISTS) == shop.sql("select user_id, item_id from copied") == [("u1", "c")]


def test_a_small_session_pool_of_used_connections_builds(shop, monkeypatch):
    monkeypatch.setattr(plans, "ENTRIES_FOR_WORKERS", 0)
    with pgbouncer(shop, "session", size=2) as url:
        earlier = Database(url)
        earlier.sql("create temporary table theirs as select 1")
        earlier.connection.close()
        build(url)
        build(url)
    assert shop.sql(LISTS) == [("u1", "c")]


def test_through_a_pooler_a_second_build_and_endless_steps_are_refused(shop, monkeypatch):
    with pgbouncer(shop, "transaction", size=2) as url:
        with sqlrec.connect(url) as first, first.engine.scratch_space():
            for place in (url, shop.url):
                with pytest.raises(SqlrecError, match="Another sqlrec"):
                    build(place)
        monkeypatch.setattr(engine, "MOST_STEPS_THROUGH_A_POOLER", 3)
        with pytest.raises(SqlrecError, match="directly"):
            build(url)


@pytest.mark.parametrize("made_by", ["this release", "an earlier one"])
def test_tables_in_a_publication_are_built_and_exported_again(shop, made_by):
    def build_and_export():
        build(shop.url)
        with sqlrec.connect(shop.url) as rec:
            rec.export("recommendations", shop.url, table="copied")

    build_and_export()
    if made_by == "an earlier one":
        for (table,) in shop.sql("select oid::regclass::text from pg_class where relreplident = 'f'"):
            shop.sql(f"alter table {table} replica identity default")
    shop.sql("create publication everything for all tables; create view mine as select * from copied")
    shop.sql("insert into orders values ('u1', 'c'), ('u1', 'd')")
    build_and_export()
    assert shop.sql(LISTS) == shop.sql("select user_id, item_id from mine") == [("u2", "d")]


@pytest.mark.parametrize(
    "setup", ["select 1", "create schema sqlrec", "revoke temporary on database {} from public"]
)
def test_a_missing_right_stops_a_build_before_any_step_and_the_printed_grant_mends_it(shop, setup):
    role, url = as_role(shop, "builder")
    shop.sql(f"grant select on orders to {role}; " + setup.format(shop.connection.info.dbname))
    with pytest.raises(SqlrecError, match=r"^This role cannot work") as refusal:
        build(url)
    shop.sql(str(refusal.value).partition("run: ")[2])
    build(url)
    assert shop.sql(LISTS) == [("u1", "c")]


def test_the_documented_grants_are_enough_to_build_and_to_serve(shop):
    (builder, building), (server, serving) = as_role(shop, "builder"), as_role(shop, "server")
    shop.sql("create schema analytics; alter table orders set schema analytics")
    shop.sql("alter table analytics.orders rename to events")
    grants = re.search(
        r"```sql\n(-- The role that builds.*?)```", (DOCS / "warehouses.md").read_text(), re.S
    )[1]
    for documented, real in {
        "builder": builder,
        "website": server,
        "shop": shop.connection.info.dbname,
    }.items():
        grants = re.sub(rf"\b{documented}\b", real, grants)
    shop.sql(grants)
    with sqlrec.connect(building, source="analytics.events") as rec:
        rec.build()
    with sqlrec.connect(serving, read_only=True) as rec:
        assert rec.recommend("u1").item_id.tolist() == rec.query(LISTS).item_id.tolist() == ["c"]


def test_a_statement_timeout_names_its_fix(shop):
    shop.sql("create view slow as select orders.* from orders, pg_sleep(30)")
    url = shop.url + "?options=-cstatement_timeout%3D1000"
    with sqlrec.connect(url, source="slow") as rec, pytest.raises(SqlrecError, match="alter role"):
        rec.build()


def test_a_replica_answers_and_says_where_to_build():
    with running_postgres("fsync=off") as primary:
        shop = Database(primary)
        shop.put("orders", events("u1:a,b u2:a,b,c"))
        build(primary)
        with running_postgres(replica_of=primary) as replica:
            with sqlrec.connect(replica) as rec:
                assert rec.recommend("u1").item_id.tolist() == ["c"]
            with pytest.raises(SqlrecError, match="read-only replica"):
                build(replica)
        shop.connection.close()


def test_numbers_go_up_and_come_down_exactly(shop):
    sent = {"key": np.array([3, -2, 2**40]), "weight": np.array([0.1, 1e-300, -7.5]), "hit": np.ones(3, bool)}
    with sqlrec.connect(shop.url) as rec, rec.engine.scratch_space():
        table = rec.engine.upload("numbers", sent)
        assert rec.engine.rows(f"select * from {table}").values == list(zip(*sent.values(), strict=True))
        found = rec.engine.arrays(f"select *, 0.5 as half from {table} order by key")
        assert found["weight"].tolist() == [1e-300, 0.1, -7.5]
        assert found["half"].tolist() == [0.5] * 3
        assert rec.engine.arrays(f"select key from {table} where not hit")["key"].tolist() == []
