import pytest

import sqlrec
from sqlrec.engines.postgres.connection import Connection
from tests.helpers import events
from tests.servers import postgres  # noqa: F401

pytestmark = [pytest.mark.postgres, pytest.mark.xdist_group("postgres")]

LISTS = "select user_id, rank, item_id from sqlrec.recommendations order by 1, 2"
TABLES = "select tablename from pg_tables where schemaname = 'sqlrec' order by 1"


@pytest.fixture
def shop(postgres):  # noqa: F811
    postgres.put("orders", events("u1:a,b u2:a,b,c u3:b,c u4:a,b,d u5:c,d"))
    with sqlrec.connect(postgres.url, source="orders") as rec:
        rec.build(model="item-knn")
    return postgres


@pytest.mark.parametrize("during", ["create table", '"sqlrec_state"'], ids=["fitting", "publishing"])
def test_a_dropped_connection_leaves_the_old_lists(shop, cli, monkeypatch, during):
    old, tables, execute = shop.sql(LISTS), shop.sql(TABLES), Connection.execute
    shop.sql("insert into orders values ('u6', 'a')")

    def dropping(connection, statement, **options):
        if during in statement and not connection.driver.closed:
            shop.sql(f"select pg_terminate_backend({connection.process}, 5000)")
        return execute(connection, statement, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Connection, "execute", dropping)
        assert "connection" in cli("build", "--db", shop.url, ok=False).err.splitlines()[-1]
    assert (shop.sql(LISTS), shop.sql(TABLES)) == (old, tables)
    cli("build", "--db", shop.url)
    assert ("u6", 1, "b") in shop.sql(LISTS)


def test_a_warehouse_publishes_a_file_and_forgets_in_both(shop, cli):
    cli("build", "--db", shop.url, "--publish", "serving.duckdb")
    ask = ("query", "select distinct user_id from recommendations order by 1", "--format", "csv")
    assert cli(*ask, "--db", "serving.duckdb").out.split()[1:] == ["u1", "u2", "u3", "u4", "u5"]
    assert "orders is your table" in cli("forget", "--user", "u3", "--db", shop.url).err
    cli("build", "--db", shop.url)
    for db in (shop.url, "serving.duckdb"):
        assert cli(*ask, "--db", db).out.split()[1:] == ["u1", "u2", "u4", "u5"]
    assert shop.sql("select count(*) from orders where user_id = 'u3'") == [(2,)]
