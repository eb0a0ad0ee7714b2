"""A posted event is stored exactly once, whatever is loaded, replaced or unloaded around it."""

import json
import lzma
from pathlib import Path

import pandas as pd
import pytest

import sqlrec
from tests.helpers import events
from tests.server_helpers import DB, ITEMS, SHOP, query, serving


@pytest.mark.slow
def test_an_event_that_is_posted_and_also_exported_counts_once(cli):
    Path("old.csv").write_text("user_id,item_id,timestamp\nann,tea,2026-01-01\nbob,jam,2026-01-01\n")
    Path("new.csv").write_text("user_id,item_id,timestamp\nann,jam,2026-01-02 09:00:00.25\n")
    cli("build", "old.csv", "--model", "popular")
    with serving() as client:
        client.tell(
            {"user_id": "ann", "item_id": "jam", "timestamp": "2026-01-02T10:00:00.25+01:00"},
            {"user_id": "bob", "item_id": "tea", "timestamp": 1767225600000},
        )
    cli("load", "new.csv", "--replace")
    assert query("select user_id, item_id, cast(timestamp as text) from events order by 1") == [
        ["ann", "jam", "2026-01-02 09:00:00.25"],
        ["bob", "tea", "2026-01-01 00:00:00"],
    ]


@pytest.mark.slow
@pytest.mark.parametrize("is_taken_in_first", [False, True])
def test_posted_events_outlive_each_replace_of_the_loaded_ones(is_taken_in_first):
    old = events(SHOP).assign(timestamp="2026-01-01")
    with sqlrec.connect(DB) as rec:
        rec.build(old, model="popular")
    posted = [{"user_id": user, "item_id": "jam", "timestamp": "2026-01-02"} for user in ("new 1", "new 2")]
    with serving() as client:
        client.tell(*posted)
    with sqlrec.connect(DB) as rec:
        if is_taken_in_first:
            rec.build()
        for export in (old, pd.concat([old, pd.DataFrame(posted[:1])]), old):
            rec.load(export, replace=True)
            found = rec.query("select user_id from events where user_id like 'new %' order by 1")
            assert found.user_id.tolist() == ["new 1", "new 2"]
            assert rec.query("select sum(loaded) as n from loads").n.item() == len(old) + 2


@pytest.mark.slow
@pytest.mark.parametrize("is_taken_in_first", [False, True])
def test_a_guests_event_counts_once_and_so_does_one_whose_export_has_more_columns(is_taken_in_first):
    bought = pd.DataFrame({"user_id": ["ann", None], "item_id": "jam", "timestamp": "2026-01-02 09:00:00"})
    with sqlrec.connect(DB) as rec:
        rec.build(events(SHOP).assign(timestamp="2026-01-01", basket_id="old"), model="popular")
    with serving() as client:
        later = {"user_id": "ann", "item_id": "jam", "timestamp": "2026-01-02 09:00:01"}
        client.tell(*json.loads(bought.to_json(orient="records")), later)
    with sqlrec.connect(DB) as rec:
        if is_taken_in_first:
            rec.load(ITEMS, "items")
        rec.load(bought.assign(basket_id=["a", "b"]))
    baskets = "select coalesce(basket_id, 'none') from events where timestamp > '2026-01-02' order by 1"
    assert query(baskets) == [["a"], ["b"], ["none"]]


@pytest.mark.slow
@pytest.mark.parametrize("is_taken_in_first", [False, True])
def test_a_posted_event_stays_when_the_export_that_had_it_is_unloaded(is_taken_in_first):
    bought = pd.DataFrame({"user_id": ["ann", None], "item_id": "jam", "timestamp": "2026-01-02"})
    with sqlrec.connect(DB) as rec:
        rec.build(events(SHOP).assign(timestamp="2026-01-01", basket_id="old"), model="popular")
    with serving() as client:
        client.tell(*json.loads(bought.to_json(orient="records")))
    with sqlrec.connect(DB) as rec:

        def load_export(basket):
            rec.load(bought.assign(basket_id=[f"{basket}1", f"{basket}2"]))
            return rec.query("select max(load_id) as id from events").id.item()

        def baskets():
            return rec.query(
                "select coalesce(basket_id, 'none') as id from events where timestamp > '2026-01-01'"
            ).id.tolist()

        if is_taken_in_first:
            rec.build()
        first, second = load_export("a"), load_export("b")
        rec.unload(first)
        assert sorted(baskets()) == ["b1", "b2"]
        assert rec.unload(second).removed.item() == 0
        assert baskets() == ["none", "none"]
        posted = rec.query("select load_id, loaded, already_there from loads where source = 'sqlrec serve'")
        assert posted.values.tolist()[0][1:] == [2, 0]
        third = load_export("c")
        rec.unload(posted.load_id.item())
        rec.unload(third)
        assert baskets() == []


@pytest.mark.slow
def test_a_database_of_an_older_format_is_served_and_keeps_its_journal_when_it_is_first_written(cli):
    Path(DB).write_bytes(
        lzma.decompress((Path(__file__).parent / "fixtures/format_2.duckdb.xz").read_bytes())
    )
    with serving() as client:
        first = client.listed(user="u1")[0]
        client.tell({"user_id": "u1", "item_id": first})
        assert first not in client.listed(user="u1")
    cli("build", "--model", "popular")
    assert query(f"select count(*) from events where user_id = 'u1' and item_id = '{first}'") == [[1]]
