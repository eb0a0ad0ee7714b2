"""A build copies its last run only where a clean one would give the same tables."""

from pathlib import Path

import pandas as pd
import pytest

import sqlrec
from sqlrec.commands.builds import unchanged
from tests.helpers import random_events

pytestmark = pytest.mark.slow

LISTS = "from recommendations order by all"
SETTINGS = {"weights": {"graph": 1}}


@pytest.fixture
def is_copied(rec, monkeypatch, caplog):
    def build(**options):
        caplog.clear()
        with caplog.at_level("INFO"):
            rec.build(**options)
        return "reuses its stored choice and its lists" in caplog.text

    monkeypatch.setattr(unchanged, "LEAST_EVENTS", 1)
    rec.load(pd.DataFrame({"item_id": ["i1", "i2"], "available": True}), as_="items")
    rec.build(random_events(0), settings=SETTINGS)
    return build


def test_with_nothing_new_a_run_is_copied_and_the_last_one_is_kept(rec, is_copied):
    before, live = rec.query(LISTS), rec.recommend("u1")
    assert is_copied()
    runs = rec.query(
        "select events, recommendations, plan, settings, changed_share from runs order by run_id"
    )
    assert runs.iloc[1].tolist() == [*runs.iloc[0][:-1], 0]
    pd.testing.assert_frame_equal(before, rec.query(LISTS))
    pd.testing.assert_frame_equal(live, rec.recommend("u1"))
    rec.rollback()
    pd.testing.assert_frame_equal(before, rec.query(LISTS))


def test_any_change_to_the_data_or_the_settings_is_built(rec, is_copied):
    rec.query("update events set item_id = 'i3' where user_id = 'u1' and item_id <> 'i3'")
    assert not is_copied()
    rec.query("update items set available = false where item_id = 'i1'")
    assert not is_copied()
    assert "i1" not in set(rec.query(LISTS).item_id)
    rec.query("delete from sqlrec_auto__ranked where rank = 1")
    assert not is_copied()
    assert not is_copied(n=9)
    assert is_copied()
    # The user's own SQL may read the clock, or another table.
    Path("sqlrec.toml").write_text('[rules]\nwhere = "item_id is not null"')
    assert not is_copied()
    assert not is_copied()


def test_a_table_that_is_named_for_the_first_time_is_read(monkeypatch):
    monkeypatch.setattr(unchanged, "LEAST_EVENTS", 1)
    with sqlrec.connect("shop.duckdb") as rec:
        rec.build(random_events(0), settings={"weights": {"graph": 1, "friends": 50}})
        rec.query("create table friends as select 'u1' as user_id, 'u2' as followed_id")
    with sqlrec.connect("shop.duckdb", follows_source="friends") as rec:
        rec.build()
        assert "user u2" in set(rec.query(LISTS).reason)


def test_a_log_with_an_event_in_the_future_is_never_copied(rec, is_copied):
    # Once its day comes, it is the latest event, and every trend is measured from it.
    rec.query("update events set timestamp = now() + interval 3 days where user_id = 'u1'")
    assert not is_copied()
    assert not is_copied()
