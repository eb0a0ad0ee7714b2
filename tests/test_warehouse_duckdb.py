"""Working in someone else's DuckDB file, or on their connection."""

from pathlib import Path

import duckdb
import pytest

import sqlrec
from sqlrec.errors import SqlrecError

ORDERS = """
create schema "My Shop";
create table "My Shop"."Order ""Lines""\" as
select * from (values (1, 10), (1, 20), (2, 10), (2, 20), (2, 30)) as lines ("Customer ID", sku)
"""
SOURCE = 'My Shop.Order "Lines"'


@pytest.fixture
def theirs():
    with duckdb.connect("shop.duckdb") as connection:
        connection.execute(ORDERS)
        yield connection


def test_their_file_gets_a_schema_of_results_with_their_id_types(theirs, cli):
    theirs.close()
    assert "--source" in cli("build", "--db", "shop.duckdb", ok=False).err
    cli("build", "--db", "shop.duckdb", "--source", SOURCE, "--model", "item-knn")
    assert cli("recommend", "--db", "shop.duckdb", "--user", 1, "--format", "json").rows[0]["item_id"] == 30
    with duckdb.connect("shop.duckdb") as connection:
        assert connection.sql("select user_id, item_id from shop.sqlrec.recommendations").fetchall() == [
            (1, 30)
        ]


def test_their_connection_is_left_open_and_as_it_was(theirs):
    state = "select current_setting('threads'), current_schema(), (select count(*) from duckdb_databases())"
    theirs.execute("set threads = 3")
    before = theirs.sql(state).fetchall()
    with sqlrec.connect(theirs, source=SOURCE, threads=1) as rec:
        rec.build(model="item-knn")
        assert rec.query("select item_id from recommendations").item_id.tolist() == [30]
    assert theirs.sql(state).fetchall() == before


def test_their_open_transaction_is_refused_and_survives(theirs):
    theirs.execute("begin; create table pending as select 1 as one")
    with sqlrec.connect(theirs, source=SOURCE) as rec, pytest.raises(SqlrecError, match="Commit it"):
        rec.build(model="popular")
    theirs.execute("commit")
    assert theirs.sql("select * from pending").fetchall() == [(1,)]


def test_their_table_is_never_replaced(theirs):
    theirs.execute("create schema sqlrec; create table sqlrec.Similar_Items as select 1 as one")
    with sqlrec.connect(theirs, source=SOURCE) as rec, pytest.raises(SqlrecError, match="did not make"):
        rec.build(model="popular")
    assert theirs.sql("select * from sqlrec.similar_items").fetchall() == [(1,)]


@pytest.mark.parametrize(
    "time",
    [
        "day",
        "cast(day as timestamp)",
        "cast(day as varchar)",
        "cast(strftime(day, '%Y%m%d') as integer)",
        "cast(epoch(day) as bigint)",
        "epoch_ms(cast(day as timestamp))",
    ],
)
def test_a_time_column_of_any_usual_type_measures_days_alike(theirs, time):
    theirs.execute(
        f"""
        create table visits as select user_id, item_id, {time} as time
        from (
            values (1, 'old', date '2025-12-20'), (2, 'old', date '2025-12-20'), (3, 'new', date '2025-12-31'),
                (4, 'new', date '2025-12-31'), (5, 'old', date '2025-12-20'), (6, 'last', date '2026-01-02')
        ) as visits (user_id, item_id, day)
        """
    )
    with sqlrec.connect(theirs, source="visits") as rec:
        rec.build(model="popular", settings={"window_days": 5})
        assert rec.recommend("nobody").item_id.tolist() == ["new", "last"]


def test_dates_that_could_be_read_two_ways_are_refused(theirs):
    theirs.execute("create table visits as select 1 as user_id, 2 as item_id, '03/04/2026' as time")
    with sqlrec.connect(theirs, source="visits") as rec, pytest.raises(SqlrecError, match="03/04/2026"):
        rec.build(model="popular")


def test_a_build_says_which_columns_it_uses_and_a_question_does_not(theirs, cli):
    theirs.execute('create table log as select *, now() as "Ordered At" from "My Shop"."Order ""Lines"""')
    theirs.close()
    place = ("--db", "shop.duckdb", "--source", "log")
    for _ in range(2):
        said = cli("build", *place, "--model", "popular").err
        assert "log: user = Customer ID, item = sku. Not used: Ordered At." in said
    assert "sku" not in cli("recommend", *place, "--user", 1).err


@pytest.mark.parametrize(("kind", "known"), [("uuid", True), ("text", False)])
def test_letter_case_counts_in_text_ids_but_not_in_uuids(kind, known):
    theirs = duckdb.connect()
    start = "abcdef00-0000-0000-0000-0000000000"
    theirs.execute(
        f"create table log as select ('{start}' || u)::{kind} as user, ('{start}' || i)::{kind} as item "
        "from (values (11, 10), (12, 10), (12, 20)) as lines (u, i)"
    )
    with sqlrec.connect(theirs, source="log") as rec:
        rec.build(model="item-knn")
        for context in ({"user": f"{start}11".upper()}, {"item": f"{start}10".upper()}):
            assert (rec.recommend(**context).source[0] != "popular") == known
        if known:
            assert rec.forget(f"{start}11".upper()).events.tolist() == [1]


def test_a_uuid_in_capitals_is_excluded_too():
    robot, person = ("abcdef00-0000-0000-0000-00000000000" + digit for digit in "12")
    connection = duckdb.connect()
    connection.execute(
        "create table visits as select unnest([$1, $1, $2])::uuid as user_id, unnest([1, 2, 1]) as item_id",
        [robot, person],
    )
    Path("sqlrec.toml").write_text(f'[rules]\nexclude_users = ["{robot.upper()}"]')
    assert sqlrec.connect(connection, source="visits").build(model="popular").users.item() == 1


def test_order_lines_give_titles_until_a_catalogue_has_some():
    connection = duckdb.connect()
    connection.execute("""
        create table lines as
        from (values (1, 10, 'Tea'), (2, 10, 'Tea'), (3, 10, 'damaged'), (2, 20, 'Jam'))
            as rows(customer, sku, product_name)
    """)
    rec = sqlrec.connect(connection, source="lines")

    def titles():
        return rec.query("select * from sqlrec.items order by item_id").values.tolist()

    rec.build(model="item-knn")
    assert rec.recommend(1)[["item_id", "title"]].values.tolist() == [[20, "Jam"]]
    connection.execute("insert into lines values (2, 30, 'Egg')")
    rec.build()
    assert titles() == [[10, "Tea"], [20, "Jam"], [30, "Egg"]]
    Path("items.csv").write_text("sku,title\n20,Plum jam\n")
    rec.load("items.csv", "items")
    rec.build()
    assert [title for _, title in titles()] == ["Tea", "Plum jam", "Egg"]
