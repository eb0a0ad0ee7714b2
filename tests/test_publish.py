import shutil
from pathlib import Path

import duckdb
import pytest

import sqlrec
from tests.file_helpers import held_open, read
from tests.helpers import events

COPY = "serving.duckdb"
PUBLISH = ("build", "--publish", COPY)
LISTS = "select model, user_id, rank, item_id, score, source, arm from recommendations order by all"
PAIRS = "select item_id, rank, similar_id, together from similar_items order by all"


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    """Four users share a and b, three share a and c, two share b and c, and one has d with a."""
    folder = tmp_path_factory.mktemp("published")
    (folder / "items.csv").write_text("item,title,price\na,Apple,1\nb,Bread,5\nc,Cheese,9\nd,Dates,2\n")
    with sqlrec.connect(folder / "sqlrec.duckdb") as rec:
        rec.load(folder / "items.csv", as_="items")
        rec.load(events("u1:a,b,c u2:a,b,c u3:a,b u4:a,b u5:a,c u6:a,d"))
        rec.build(model="item-knn", publish=folder / COPY)
    return folder


@pytest.fixture
def here(published, tmp_path):
    shutil.copytree(published, tmp_path, dirs_exist_ok=True)
    Path("more.csv").write_text("user_id,item_id\nu7,b\n")


def test_the_copy_has_the_lists_and_no_history(here):
    assert read(COPY, LISTS) == read("sqlrec.duckdb", LISTS) != []
    columns = read(COPY, "select table_name, column_name from information_schema.columns")
    assert {table for table, column in columns if "user_" in column} == {
        "recommendations",
        "all_recommendations",
    }
    assert not {"events", "follows", "cooccurrence", "similar_users"} & {table for table, _ in columns}
    assert read(COPY, "select count(*) from items") == [(4,)]
    version = "select tags['storage_version'] from duckdb_databases() where path is not null"
    assert read(COPY, version) == [("v1.4.0+",)]


def test_similar_items_need_three_users_or_what_the_setting_says(here, cli):
    assert read(COPY, PAIRS) == [("a", 1, "b", 4), ("a", 2, "c", 3), ("b", 1, "a", 4), ("c", 1, "a", 3)]
    Path("sqlrec.toml").write_text("[rules]\npublish_min_users = 4\n")
    cli(*PUBLISH)
    assert read(COPY, PAIRS) == [("a", 1, "b", 4), ("b", 1, "a", 4)]


def test_three_baskets_of_one_person_are_not_three_users(cli):
    lines = [f"ann,{item},own{number}" for number in range(3) for item in "xy"]
    lines += [f"{user},{item},of_{user}" for user in ("bo", "cy", "") for item in "pq"]
    Path("orders.csv").write_text("\n".join(["user,item,basket", *lines]))
    cli(*PUBLISH, "orders.csv", "--model", "item-knn", "--set", "count_by=baskets")
    assert ("x", 1, "y", 3) in read("sqlrec.duckdb", PAIRS)
    assert read(COPY, PAIRS) == [("p", 1, "q", 3), ("q", 1, "p", 3)]


@pytest.mark.parametrize("user", ["u3", "stranger"])
def test_recommend_on_the_copy_gives_the_same_list_without_reasons(here, cli, user):
    ask = ("recommend", "--user", user, "--format", "json")
    expected = [row | {"reason": None, "reason_title": None} for row in cli(*ask).rows]
    assert cli(*ask, "--db", COPY).rows == expected != []
    assert cli(*ask, "--db", COPY, "-n", 1).rows == expected[:1]


def test_similar_works_on_the_copy(here, cli):
    ask = ("similar", "--item", "a", "--format", "json")
    assert cli(*ask, "--db", COPY).rows == cli(*ask).rows[:2]
    [dear] = cli(*ask, "--db", COPY, "--where", "price > 6").rows
    assert (dear["rank"], dear["title"]) == (1, "Cheese")


def test_each_arm_is_served_from_the_copy(here, cli):
    Path("sqlrec.toml").write_text('[experiment]\nname = "x"\narms = { "item-knn" = 1, popular = 1 }\n')
    cli(*PUBLISH)
    lists = read(COPY, LISTS)
    assert lists == read("sqlrec.duckdb", LISTS)
    users = {model: user for model, user, *_ in lists}
    assert len(users) == 2
    for model, user in users.items():
        assert cli("recommend", "--user", user, "--db", COPY, "--format", "json").rows[0]["model"] == model


def test_what_writes_or_needs_a_history_is_refused(here, cli):
    before = Path(COPY).read_bytes()
    with held_open(COPY):
        for arguments in (
            "load more.csv",
            "build",
            "forget --user u1",
            "itemsets more.csv --min-count 1",
            "evaluate",
            "status",
            "explain --user u1 --item d",
            "recommend --user u1 --item a",
            "recommend --user u1 --where true",
            "similar --user u1",
        ):
            assert "is a published copy" in cli(*arguments.split(), "--db", COPY, ok=False).err
    assert Path(COPY).read_bytes() == before


def test_the_python_api_does_not_lock_other_readers_out(here):
    with sqlrec.connect(COPY) as rec, held_open(COPY) as ask:
        assert list(rec.recommend("u3")["item_id"]) == ["c", "d"]
        assert ask("select count(*) from items") == [(4,)]


@pytest.mark.parametrize("read_only", [True, False])
def test_an_open_dashboard_neither_blocks_nor_is_disturbed(here, cli, read_only):
    old = read(COPY, LISTS)
    with held_open(COPY, read_only) as ask:
        cli(*PUBLISH, "more.csv")
        assert ask(LISTS) == old
        assert read(COPY, LISTS) == read("sqlrec.duckdb", LISTS) != old
    assert read(COPY, LISTS) != old


def test_a_stale_log_beside_the_copy_is_removed(here, cli):
    with duckdb.connect(COPY) as connection:
        connection.execute("pragma disable_checkpoint_on_shutdown; drop table runs")
    assert Path(COPY + ".wal").exists()
    cli(*PUBLISH)
    assert read(COPY, "select count(*) from runs") == [(2,)]


@pytest.mark.parametrize(
    "path", ["sqlrec.duckdb", "backup.duckdb", "items.csv", "folder", "nowhere/a.duckdb"]
)
def test_a_bad_path_is_refused_before_any_work(here, cli, path):
    shutil.copy("sqlrec.duckdb", "backup.duckdb")
    Path("folder").mkdir()
    before = {file: file.read_bytes() for file in Path().rglob("*") if file.is_file()}
    assert path in cli("build", "more.csv", "--publish", path, ok=False).err
    assert {file: file.read_bytes() for file in Path().rglob("*") if file.is_file()} == before


def test_a_link_and_the_permissions_stay(here, cli):
    Path(COPY).chmod(0o640)
    Path("link.duckdb").symlink_to(COPY)
    cli("build", "more.csv", "--publish", "link.duckdb")
    assert Path("link.duckdb").is_symlink()
    assert Path(COPY).stat().st_mode & 0o777 == 0o640
    assert read(COPY, "select count(distinct user_id) from recommendations") == [(7,)]


def test_a_shared_order_number_does_not_make_one_buyers_pair_look_common():
    rows = events("u1:a,b,a,b,a,b u2:a u3:a u4:b").assign(order_number=[1, 1, 2, 2, 3, 3, 1, 1, 1])
    with sqlrec.connect() as rec:
        rec.build(rows, model="item-knn", settings={"count_by": "baskets"}, publish="copy.duckdb")
        assert len(rec.query("select * from similar_items")) == 2
    with sqlrec.connect("copy.duckdb") as copy:
        assert copy.query("select * from similar_items").empty
