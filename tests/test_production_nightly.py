"""Nightly runs, audits and experiments."""

# ruff: noqa: F811
import hashlib
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from sqlrec.commands.builds import listing
from sqlrec.pipeline.lists import Lists
from tests.helpers import random_events
from tests.shop import blocks, documented_query, shop  # noqa: F401

EVERY_LIST = "select * from recommendations order by user_id, rank"
EXPERIMENT = '[experiment]\nname = "december"\narms = { item-knn = 3, popular = 1 }\n'


def arm_by_hand(user):
    return (
        "item-knn"
        if int(hashlib.md5(f"december:{user}".encode()).hexdigest()[:8], 16) < 0.75 * 2**32
        else "popular"
    )


def test_overlapping_days_and_rebuilds_equal_one_clean_build(shop):
    log = random_events(1).assign(time=pd.date_range("2025-01-01", periods=300, freq="h"))
    for part in (log[:200], log[150:]):
        shop.load(part.to_csv(index=False))
        shop.build()
    nightly = shop.query(EVERY_LIST)
    Path("sqlrec.duckdb").unlink()
    shop.load(log.sample(frac=1, random_state=0).to_csv(index=False))
    shop.build()
    assert len(nightly) == 400
    assert shop.query(EVERY_LIST) == nightly


def test_each_audit_stops_faulty_lists_from_replacing_sound_ones(shop, monkeypatch):
    shop.open("where = \"item_id <> 'e'\"\nmax_per_category = 1")
    before, sound = shop.query(EVERY_LIST), listing.make_lists

    def faulty(steps, model, fitted, batch, cut):
        lists = sound(steps, model, fitted, batch, cut)
        everything = f"select user_key, item_key, 1, 'nan'::double from {batch.users}, {batch.encoding.items}"
        return Lists(steps.add_table("faulty", f"from {lists.ranked} union all {everything}"), lists.fills)

    monkeypatch.setattr(listing, "make_lists", faulty)
    Path("stock.csv").write_text("item_id,price\na,2\n")
    for error in (shop.build(ok=False).err, shop.cli("load", "stock.csv", "--as", "items", ok=False).err):
        # 6 users by 6 items; 16 events; e once for each user; fruit and bakery for each user.
        for fault in ("36 scores that are not finite", "listed twice", "16 items that the user already has"):
            assert fault in error
        assert "6 items that the rules forbid" in error
        assert "12 categories over their cap" in error
    monkeypatch.setattr(listing, "make_lists", sound)
    shop.configure('[rules]\nwhere = "price > 99"')
    assert "every list would be empty" in shop.build(ok=False).err
    assert shop.query(EVERY_LIST) == before


@pytest.mark.slow
def test_an_experiment_splits_users_by_the_documented_hash_every_night(shop):
    shop.configure(EXPERIMENT)
    log = random_events(3, users=100, rows=500)
    for part in (log[:100], log):
        shop.load(part.to_csv(index=False))
        shop.cli("build")
        served = shop.query("select distinct user_id, arm, model from recommendations")
        assert sorted(served) == [
            (user, arm_by_hand(user), arm_by_hand(user)) for user in sorted(set(part.user_id))
        ]
    assert sorted(shop.query(documented_query("experiments.md", "md5"))) == sorted(row[:2] for row in served)
    for arm, user in {arm: user for user, arm, _ in served}.items():
        rows = shop.rows("recommend", "--user", user)
        assert {(row["model"], row["arm"]) for row in rows} == {(arm, arm)}
        assert "".join(row["item_id"] for row in rows) == shop.stored(user)
        assert shop.explain(rows[0]["item_id"], user=user)[0]["model"] == arm
    assert shop.rows("recommend", "--user", "it's new")[0]["arm"] == arm_by_hand("it's new")
    arms = {row["model"]: row["value"] for row in shop.rows("status") if row["name"] == "users_in_arm"}
    assert arms == pd.Series([arm for _, arm, _ in served]).value_counts().to_dict()

    shop.configure("")
    assert "experiment_changed" in shop.warnings()
    shop.cli("build")
    assert shop.query("select distinct arm from recommendations") == [(None,)]


@pytest.mark.slow
def test_the_documented_script_publishes_and_fails_when_no_events_arrive(sample):
    Path("data").symlink_to(sample)
    Path("sqlrec.toml").write_text('default_model = "item-knn"')
    (script,) = [text for language, text in blocks("production.md") if language == "bash"]
    run = f'sqlrec() {{ {shlex.quote(sys.executable)} -m sqlrec "$@"; }}\n{script}'
    outcome = subprocess.run(["sh", "-c", run], capture_output=True, text=True)
    assert Path("lists.parquet").exists(), outcome.stderr
    assert outcome.returncode == 1
    assert "warns of days_since_last_event" in outcome.stderr
