"""A collapse in what is served stops before it goes live, and an ordinary change does not."""

import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import sqlrec
from sqlrec.commands.builds import guards
from sqlrec.config import Guards
from sqlrec.errors import SqlrecError
from tests.helpers import random_events

EVENTS = random_events(0, users=120, items=150, rows=1200)
ITEMS = pd.DataFrame({"item_id": sorted(set(EVENTS.item_id)), "available": True})
SERVED = "from recommendations order by all"


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    path = tmp_path_factory.mktemp("guards") / "sqlrec.duckdb"
    with sqlrec.connect(path, threads=1) as rec:
        rec.load(ITEMS, "items")
        rec.build(EVENTS, model="item-knn")
    return path


@pytest.fixture
def rec(shop):
    shutil.copy(shop, ".")
    with sqlrec.connect(threads=1) as recommender:
        yield recommender


def test_a_broken_stock_feed_changes_nothing_until_it_is_accepted(rec):
    before, feed = rec.query(SERVED), ITEMS.assign(available=ITEMS.index < 5)
    with pytest.raises(SqlrecError, match=rf"(?s)items available went from {len(ITEMS)} to 5.*broken feed"):
        rec.load(feed, "items")
    assert rec.query(SERVED).equals(before)
    assert rec.query("from items").available.all()


def test_a_partial_file_does_not_replace_the_catalogue(rec):
    with pytest.raises(SqlrecError, match="a partial file has replaced the catalogue"):
        rec.load(ITEMS.head(30), "items", replace=True)
    assert rec.status().set_index("name").level["stopped_by_guards"] == "warning"


@pytest.mark.parametrize(
    ("events", "moved"),
    [
        (EVENTS.head(60), "users with a list went from 120"),
        (EVENTS.assign(user_id="x" + EVENTS.user_id), "in the last build went from 120 to 0"),
        (EVENTS.assign(item_id=EVENTS.item_id + EVENTS.user_id), "share of rows went from 0% to 100%"),
    ],
)
def test_a_bad_export_leaves_the_old_results_live(rec, events, moved):
    before = rec.query(SERVED)
    with pytest.raises(SqlrecError, match=moved):
        rec.build(events, replace=True)
    assert rec.query(SERVED).equals(before)
    rec.build(accept=True)
    assert not rec.query(SERVED).equals(before)


def test_what_the_user_asked_for_passes_but_hides_no_other_collapse(rec):
    rec.build(n=2)
    rec.build(model="popular", default=True)
    Path("narrow.toml").write_text("[rules]\nwhere = \"item_id < 'i11'\"")
    with sqlrec.connect(config="narrow.toml") as narrow:
        narrow.build()
    with pytest.raises(SqlrecError, match="users with a list"):
        rec.build(EVENTS.head(60), replace=True, n=3)


def test_the_limits_are_settings(rec):
    Path("sqlrec.toml").write_text("[guards]\nmax_user_drop = 0.05")
    with pytest.raises(SqlrecError, match=r"120 to 109 \(max_user_drop = 0.05\)"):
        rec.build(EVENTS[~EVENTS.user_id.str.startswith("u2")], replace=True)


def test_forgetting_does_not_put_a_stopped_build_live_and_says_where_they_still_count(rec):
    others = rec.query("from recommendations where user_id <> 'u1' order by all")
    rec.build()
    rec.load(EVENTS.head(60), replace=True)
    for _ in range(2):
        with pytest.raises(SqlrecError, match=r"still count in the totals.*build"):
            rec.forget("u1")
    with pytest.raises(SqlrecError, match=r"would collapse.*users with a list"):
        rec.rollback()
    assert rec.query(SERVED).equals(others)
    assert rec.status().set_index("name").level["forget_unfinished"] == "warning"
    rec.build(EVENTS, replace=True)
    assert "forget_unfinished" not in set(rec.status().name)
    clean = rec.query(SERVED)
    rec.rollback()
    assert rec.query(SERVED).equals(clean)


def test_unloading_what_was_built_on_is_a_change_that_was_asked_for(rec):
    rec.build(EVENTS.assign(user_id="bot" + EVENTS.user_id))
    rec.unload(rec.query("select max(load_id) as newest from loads").newest.item())
    assert rec.build().users.item() == 120
    with pytest.raises(SqlrecError, match="users with a list"):
        rec.build(EVENTS.head(60), replace=True)


@pytest.mark.parametrize(
    ("parts", "listed", "stops"),
    [(["graph"], 42, True), (["short_lived"], 42, False), (["short_lived"], 20, True)],
)
def test_news_may_narrow_the_items_listed_but_not_to_one_list_for_all(rec, monkeypatch, parts, listed, stops):
    store = rec.store()
    record = replace(store.state.models["item-knn"], notes={"choice": {"asked": {"parts": parts}}})
    store.state.models["item-knn"] = record
    steady = {figure.column: 500 for figure in guards.FIGURES}
    nights = iter([steady, steady | {"listed": listed}])
    monkeypatch.setattr(guards, "figures", lambda *_: next(nights))
    assert any(guards.collapses(None, store, [(record, {})], Guards())) == stops
