"""A database of each format so far still opens. tests/fixtures/make_database.py writes them."""

import json
import lzma
from pathlib import Path

import duckdb
import pytest

import sqlrec
from sqlrec.storage.state import FORMAT_VERSION
from tests.helpers import events, random_events

FIXTURES = Path(__file__).parent / "fixtures"


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_stored_database_recommends_loads_and_rebuilds(version):
    packed = (FIXTURES / f"format_{version}.duckdb.xz").read_bytes()
    assert len(packed) < 300_000
    Path("old.duckdb").write_bytes(lzma.decompress(packed))
    lists = json.loads((FIXTURES / f"format_{version}.json").read_text())
    with sqlrec.connect("old.duckdb") as rec:
        assert rec.store().state.format_version == version
        assert {model: list(rec.recommend("u1", model=model)["item_id"]) for model in lists} == lists
        report = rec.load(events("u0:i1 new:i1"), append=True)
        assert (report["loaded"][0], report["reasons"][0]) == (1, "forgotten user: 1")
        assert set(rec.build()["model"]) == set(lists)
        assert len(rec.query("from recommendations where user_id = 'new'")) == 10
        assert rec.store().state.format_version == FORMAT_VERSION


@pytest.mark.parametrize("version", [1, 2])
def test_older_events_answer_read_only_and_become_the_first_load_at_any_write(version):
    Path("old.duckdb").write_bytes(lzma.decompress((FIXTURES / f"format_{version}.duckdb.xz").read_bytes()))
    with sqlrec.connect("old.duckdb", read_only=True) as rec:
        before, listed = rec.query("from events"), rec.recommend("u1")
        assert len(rec.status()) > 0
    with sqlrec.connect("old.duckdb") as rec:
        rec.load(events("new:i1"), as_="users")
        assert rec.query("from events where load_id = 1 and price is null")[before.columns].equals(before)
        assert rec.query("select load_id, kind, loaded from loads").values.tolist() == [
            [1, "events", len(before)],
            [2, "users", 1],
        ]
        assert rec.recommend("u1").equals(listed)


def test_an_export_that_overlaps_what_an_older_format_read_otherwise_adds_nothing_twice():
    header = "user,item,timestamp,order_id\n"
    lines = ["ann,tea,2026-01-01,1", ",mug,,1", "bob,egg,2026-01-02,2", ",jam,2026-01-02,2"]
    lines += ["(not set),jam,2026-01-03,3", "cat,jam,2026-01-04,NULL"]
    not_exported_again = ["7,fig,2026-01-05,4", "NA,fig,2026-01-05,None"]
    Path("old.duckdb").write_bytes(lzma.decompress((FIXTURES / "format_2.duckdb.xz").read_bytes()))
    with duckdb.connect("old.duckdb") as connection:
        # As 0.2.0 stored them: each line as it was written.
        stored = [[cell or None for cell in line.split(",")] for line in lines + not_exported_again]
        connection.executemany(
            "insert into events (user_id, item_id, timestamp, basket_id) values (?, ?, ?, ?)", stored
        )
    # A till's numbers start again, so this is no part of ann's order.
    Path("later.csv").write_text(header + "dan,egg,2026-03-01,1\n,mug,,1\n")
    Path("again.csv").write_text(header + "\n".join(lines))
    with sqlrec.connect("old.duckdb") as rec:
        assert rec.load("later.csv", append=True, null_values="7").loaded.item() == 2
        assert rec.load("again.csv").already_there.item() == len(lines)
        assert sorted(rec.query("from events where item_id = 'mug'").user_id) == ["ann", "dan"]
        untouched = rec.query("select user_id, basket_id from events where item_id = 'fig' order by all")
        assert untouched.values.tolist() == [["7", "4"], ["NA", "None"]]


def test_a_backup_by_export_database_restores(rec):
    rec.build(random_events(0), model=["item-knn", "user-knn"])
    rec.query("export database 'backup'")
    with duckdb.connect() as restored:
        restored.execute("import database 'backup'")
        for name in ("recommendations", "similar_items", "all_similar_users"):
            select = f"from {name} order by all"
            assert restored.sql(select).df().equals(rec.query(select))
            assert len(rec.query(select)) > 0
