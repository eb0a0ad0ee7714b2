"""The same small site and the same questions for every engine."""

import os
from functools import cache

import pandas as pd
import pytest

import sqlrec
from tests.conftest import SAMPLE

POSTGRES = [pytest.mark.postgres, pytest.mark.xdist_group("postgres")]
SPARK = [pytest.mark.spark, pytest.mark.xdist_group("spark")]
ALL_ON_SPARK = os.environ.get("SQLREC_SPARK_MODELS") == "all"
RANKS = {
    "recommendations": ("user_id", "item_id"),
    "similar_items": ("item_id", "similar_id"),
    "bought_together": ("item_id", "similar_id"),
    "fallback_items": ("model", "item_id"),
    "similar_users": ("user_id", "similar_id"),
}
SOURCES = {"source": "shop.events", "items_source": "shop.items", "follows_source": "shop.follows"}
# These solve on every interaction in memory.
REFUSE = {"svd", "nmf"}
RULES = """
[events]
event_weights = { view = 0.5, purchase = 3 }
weighting = "log"
half_life_days = 60
[rules]
where = "minutes <= 60"
boost = "1 + minutes / 64.0"
exclude_users = ["u3"]
repeat_after_days = 100
"""


@cache
def site(users=49):
    """A part of the sample site, which has all that any model needs."""
    log = pd.read_csv(SAMPLE / "events.csv", dtype={"basket_id": str}, parse_dates=["timestamp"])
    people = {f"u{number}" for number in (*range(1, users + 1), 401)}
    follows = pd.read_csv(SAMPLE / "follows.csv")
    return {
        "events": log[log.user_id.isin(people)].reset_index(drop=True),
        "items": pd.read_csv(SAMPLE / "recipes.csv"),
        "follows": follows[follows.user_id.isin(people)].reset_index(drop=True),
    }


def put_site(server):
    server.sql("create schema if not exists shop")
    for name, rows in site().items():
        server.put(f"shop.{name}", rows)


def local_site(db=":memory:", **options):
    rec = sqlrec.connect(db, **options)
    for kind, rows in site().items():
        rec.load(rows, kind)
    return rec


def lastfm(shared):
    plays = pd.read_csv(shared / "lastfm" / "user_artists.dat", sep="\t")
    return plays.set_axis(["user_id", "item_id", "plays"], axis=1)


def ranks(query, name, where="true"):
    """A result in one order and with text ids. `query` gives a frame for a SELECT."""
    owner, listed = RANKS[name.rpartition(".")[2].removeprefix("all_")]
    rows = query(f"select {owner}, rank, {listed}, score from {name} where {where}")
    types = {owner: str, "rank": int, listed: str, "score": float}
    return rows.astype(types).sort_values([owner, "rank"], ignore_index=True)


def assert_same(found, expected):
    pd.testing.assert_frame_equal(found, expected, check_dtype=False, rtol=1e-6)


def assert_same_answers(remote, local, model):
    for name in RANKS:
        table, where = f"all_{name}", f"model = '{model}'"
        assert_same(ranks(remote.query, table, where), ranks(local.query, table, where))
    reasons = f"select user_id, rank, coalesce(reason, '') as reason from all_recommendations where model = '{model}'"
    assert_same(
        *(rec.query(reasons).sort_values(["user_id", "rank"], ignore_index=True) for rec in (remote, local))
    )
    for context in ({"user": "u17"}, {"item": ["r1", "r2"]}):
        found, expected = (rec.recommend(**context, model=model) for rec in (remote, local))
        assert len(found) == 5
        shown = ["item_id", "title", "source", "reason"]
        assert found[shown].fillna("").values.tolist() == expected[shown].fillna("").values.tolist()
