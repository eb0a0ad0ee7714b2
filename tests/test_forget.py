import shutil
from pathlib import Path

import duckdb
import pandas as pd
import pytest

import sqlrec
from benchmarks.soak import PERSON, files_naming_the_person
from sqlrec.commands import forget as forgetting
from sqlrec.errors import SqlrecError
from tests.file_helpers import read
from tests.helpers import events, random_events
from tests.load_helpers import load, stored

DB, COPY = "sqlrec.duckdb", "serving.duckdb"
FORGET = ("forget", "--user", PERSON)
RESULTS = ("events", "follows", "all_recommendations", "all_similar_items", "all_similar_users")
LINKS = f"user,followed,event\n{PERSON},u1,follow\nu2,{PERSON},follow\nu3,{PERSON},unfollow\nu1,u2,follow\n"


def make(folder, keep):
    """A shop with two models and a copy, from the lines of its files that `keep` accepts."""
    log = random_events(1, users=12, items=15, rows=80).replace("u0", PERSON).to_csv(index=False)
    for name, text in (("events.csv", log), ("links.csv", LINKS)):
        (folder / name).write_text("".join(filter(keep, text.splitlines(keepends=True))))
    with sqlrec.connect(folder / DB) as rec:
        rec.load(folder / "links.csv", as_="follows")
        rec.build(folder / "events.csv", model=["item-knn", "user-knn"], publish=folder / COPY)
    return folder


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return make(tmp_path_factory.mktemp("shop"), lambda line: True)


@pytest.fixture
def here(shop, tmp_path):
    shutil.copytree(shop, tmp_path, dirs_exist_ok=True)
    return tmp_path


def contents(path, tables=RESULTS):
    # Which load brought an event is no part of it.
    return [
        read(path, f"select columns(lambda name: name <> 'load_id') from {table} order by all")
        for table in tables
    ]


def test_it_is_as_if_they_had_never_come_and_no_byte_names_them(here, shop, cli, tmp_path_factory):
    assert sorted(files_naming_the_person(here)) == [COPY, DB]
    own_events = Path("events.csv").read_text().count(PERSON)
    assert cli(*FORGET, "--format", "json").rows == [{"user_id": PERSON, "events": own_events, "links": 3}]
    assert files_naming_the_person(here) == []
    clean = make(tmp_path_factory.mktemp("clean"), lambda line: PERSON not in line)
    assert contents(DB) == contents(clean / DB)
    assert contents(COPY, RESULTS[2:4]) == contents(clean / COPY, RESULTS[2:4])
    assert len(files_naming_the_person(shop)) == 2, "the folder that this one was copied from is another's"


@pytest.mark.slow
def test_a_later_export_does_not_bring_them_back_until_undo(here, cli):
    before = contents(DB)
    cli(*FORGET)
    assert "forgotten user: 3" in cli("load", "links.csv", "--as", "follows").out
    assert "forgotten user" in cli("load", "events.csv").out
    cli("build", "events.csv", "--replace")
    assert files_naming_the_person(here) == []
    assert "already forgotten" in cli(*FORGET, ok=False).err
    cli(*FORGET, "--undo")
    cli("load", "links.csv", "--as", "follows")
    cli("build", "events.csv")
    assert contents(DB) == before


def test_nothing_changes_unless_everyone_matches(here, cli):
    before = Path(DB).read_bytes()
    assert '"nobody"' in cli(*FORGET, "--user", "nobody", ok=False).err
    assert "is not forgotten" in cli(*FORGET, "--undo", ok=False).err
    assert Path(DB).read_bytes() == before


def test_the_users_own_objects_the_permissions_and_the_storage_version_survive(here, cli):
    with duckdb.connect(DB) as connection:
        connection.execute(
            "create schema mine; create table mine.notes (id int primary key, note text);"
            "insert into mine.notes values (1, 'keep'); create macro twice(x) as 2 * x;"
            "create view firsts as select * from recommendations where rank = 1"
        )
    Path(DB).chmod(0o600)
    cli(*FORGET)
    assert read(DB, "select twice(id), note from mine.notes") == [(2, "keep")]
    assert read(DB, "select count(*) from firsts") == read(DB, "select count(distinct user_id) from events")
    assert read(DB, "select tags['storage_version'] from duckdb_databases() where path <> ''") == [
        ("v1.4.0+",)
    ]
    assert Path(DB).stat().st_mode & 0o777 == 0o600


def test_an_excluded_user_leaves_the_stored_rules_too_and_stays_out(here, cli):
    Path("sqlrec.toml").write_text(f'[rules]\nexclude_users = ["{PERSON}", "u1"]\n')
    cli("build")
    assert "exclude_users in sqlrec.toml" in cli(*FORGET).err
    assert files_naming_the_person(here) == ["sqlrec.toml"]
    cli("build", "--model", "popular")
    assert files_naming_the_person(here) == ["sqlrec.toml"]
    assert read(DB, "from recommendations where user_id = 'u1'") == []


def test_a_failed_refit_erases_nothing(here, cli, monkeypatch):
    def fail(*_):
        raise SqlrecError("No room.")

    before = contents(DB)
    monkeypatch.setattr(forgetting.building, "audit", fail)
    assert "Nobody was forgotten" in cli(*FORGET, ok=False).err
    assert contents(DB) == before


def test_a_duplicate_of_the_database_leaves_the_originals_copy_alone(here, cli):
    shutil.copy(DB, "trial.duckdb")
    before = Path(COPY).read_bytes()
    assert "another database's" in cli(*FORGET, "--db", "trial.duckdb", ok=False).err
    assert Path(COPY).read_bytes() == before


def test_their_baskets_go_with_them_and_stay_away(rec):
    lines = [("17.0", "a", "b1"), (None, "b", "b1"), ("18.0", "a", "b2"), (None, "c", "b3")]
    orders = pd.DataFrame(lines, columns=["user", "item", "basket"])
    rec.load(orders)
    assert list(rec.forget("17.0")["user_id"]) == ["17"]
    assert list(rec.load(orders)["reasons"]) == ["forgotten user: 2"]
    assert sorted(rec.query("from events")["basket_id"]) == ["b2", "b3"]


def test_forgetting_everyone_drops_the_models_and_the_copy(here, cli):
    everyone = [row[0] for row in read(DB, "select distinct user_id from events")]
    with sqlrec.connect() as rec:
        assert rec.forget(everyone)["events"].sum() == 80
        assert len(rec.query("from events")) == 0
        assert not Path(COPY).exists()
        assert len(rec.build(events("new:a,b other:a"), model="popular")) == 1
    assert files_naming_the_person(here) == []


def test_an_items_column_that_names_them_is_reported(rec, caplog):
    rec.load(events("17:a 18:a"))
    rec.load(pd.DataFrame({"item": ["a", "b"], "CustomerID": [17, 0.5]}), "items")
    rec.forget(17)
    assert '"CustomerID" of your items' in caplog.text


def test_a_source_table_is_only_read_and_does_not_bring_them_back(cli):
    with duckdb.connect("shop.duckdb") as connection:
        connection.execute(
            "create table orders as from (values (1, 'a'), (1, 'b'), (2, 'a'), (3, 'b'), (3, 'c')) t(user_id, item_id)"
        )
    cli("build", "--db", "shop.duckdb", "--source", "orders", "--model", "item-knn")
    assert "only reads orders" in cli("forget", "--user", 3, "--db", "shop.duckdb", ok=False).err
    listed = "select user_id, item_id from sqlrec.recommendations"
    assert read("shop.duckdb", listed) == [(2, "b")]
    cli("build", "--db", "shop.duckdb")
    assert read("shop.duckdb", listed) == [(2, "b")]
    assert "unknown" in cli("recommend", "--user", 3, "--db", "shop.duckdb").err
    assert read("shop.duckdb", "select count(*) from orders") == [(5,)]


def test_a_source_file_is_cleaned_once_its_owner_has_deleted_the_rows(cli, tmp_path):
    with duckdb.connect(DB) as connection:
        connection.from_df(events(f"{PERSON}:a,b u1:a")).to_table("orders")
    cli("build", "--source", "orders", "--model", "popular")
    cli(*FORGET, ok=False)
    with duckdb.connect(DB) as connection:
        connection.execute("delete from orders where user_id = ?", [PERSON])
    cli(*FORGET)
    assert files_naming_the_person(tmp_path) == []
    assert read(DB, "from orders") == [("u1", "a")]


def test_guest_lines_in_their_baskets_leave_a_source_table_too():
    with duckdb.connect() as connection:
        rows = "(1, 'a', 10), (null, 'secret', 10), (2, 'a', 20), (null, 'b', 20), (null, 'c', 30)"
        connection.execute(f"create table orders as from (values {rows}) t(user_id, item_id, basket_id)")
        rec = sqlrec.connect(connection, source="orders")
        rec.build(model="popular")
        rec.forget(1)
        assert sorted(rec.itemsets(min_count=1, max_length=1)["items"].str[0]) == ["a", "b", "c"]


def test_another_connection_in_this_process_is_not_left_on_the_old_file(here):
    with sqlrec.connect() as rec, duckdb.connect(DB), pytest.raises(SqlrecError, match="another connection"):
        rec.forget(PERSON)


@pytest.mark.slow
def test_through_an_open_connection_the_file_is_rewritten_by_a_later_run(here, cli):
    with duckdb.connect(DB) as connection:
        with pytest.raises(SqlrecError, match="run this `forget` again"):
            sqlrec.connect(connection).forget(PERSON)
        assert connection.execute("from events where user_id = ?", [PERSON]).fetchall() == []
    cli(*FORGET)
    assert files_naming_the_person(here) == []


@pytest.mark.parametrize(("first", "later"), [("", " / x7,c"), (" / x7,c", "")])
def test_a_replacing_load_does_not_bring_them_back_under_another_spelling(rec, first, later):
    load(rec, f"user,item / 1.0,a / 2.0,b{first}")
    rec.forget("1.0")
    load(rec, f"user,item / 1.0,a / 2.0,b{later}", replace=True)
    assert "a" not in stored(rec, "item_id")


RECEIPTS = pd.DataFrame(
    [
        ("ann", "tea", "2026-01-05", 1),
        (None, "cup", "2026-01-05", 1),
        (None, "jam", "2026-02-09", 1),
        ("ann", "pot", "2026-02-09", 2),
        ("bob", "tea", "2026-02-09", 2),
        (None, "egg", "2026-02-09", 2),
    ],
    columns=["user_id", "item_id", "date", "receipt"],
)


@pytest.mark.parametrize("source", [None, "receipts"])
def test_a_guest_who_got_the_same_receipt_number_is_left_alone(source):
    with duckdb.connect() as connection:
        rec = sqlrec.connect(connection, source=source)
        if source:
            connection.from_df(RECEIPTS).to_table(source)
        rec.build(None if source else RECEIPTS, model="popular")
        assert rec.forget("ann").events.item() == 3
        rec.build(None if source else RECEIPTS)
        assert sorted(rec.itemsets(min_count=1, max_length=1)["items"].str[0]) == ["egg", "jam", "tea"]


def test_someone_whose_rows_were_replaced_leaves_the_bytes_and_the_copy(here, cli):
    Path("sqlrec.toml").write_text("[guards]\nkeep_runs = 0")
    Path("others.csv").write_text("user_id,item_id\nu1,i1\nu2,i1\n")
    Path("links.csv").write_text("user,followed\nu1,u2\n")
    cli("load", "links.csv", "--as", "follows", "--replace")
    cli("build", "others.csv", "--replace")
    assert COPY in files_naming_the_person(here)
    assert "No row names" in cli(*FORGET).err
    assert files_naming_the_person(here) == []


@pytest.mark.parametrize("moved", ["site/db", "site"])
@pytest.mark.slow
def test_a_copy_is_found_after_the_database_has_moved(shop, cli, tmp_path, moved):
    Path("site/db").mkdir(parents=True)
    shutil.copy(shop / DB, "site/db")
    shutil.copy(shop / COPY, "site/db")
    cli("build", "--db", f"site/db/{DB}", "--publish", "site/www.duckdb")
    Path("far").mkdir()
    Path(moved).rename("far/away")
    cli(*FORGET, "--db", next(Path("far").rglob(DB)))
    assert files_naming_the_person(tmp_path) == []


def test_a_copy_that_cannot_be_found_is_an_error(here, cli):
    Path(COPY).rename("elsewhere.duckdb")
    assert f"may remain in the copy that was published at {COPY}" in cli(*FORGET, ok=False).err
    assert files_naming_the_person(here) == ["elsewhere.duckdb"]
    cli("forget", "--user", "u1")


def test_both_spellings_of_an_accent_are_one_person():
    with duckdb.connect() as connection:
        connection.from_df(events("Jos\u00e9:a Jose\u0301:b bob:a")).to_table("visits")
        rec = sqlrec.connect(connection, source="visits")
        rec.build(model="popular")
        assert rec.forget("Jos\u00e9").events.item() == 2
        assert rec.build().users.item() == 1
