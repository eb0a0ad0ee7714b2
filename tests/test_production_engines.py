"""`explain`, `status`, a filtered `similar` experiments, guards and rollback are the same on every engine."""

from pathlib import Path

import pandas as pd
import pytest

import sqlrec
from sqlrec.errors import SqlrecError
from tests.helpers import random_events
from tests.servers import postgres, spark  # noqa: F401
from tests.warehouse_helpers import SOURCES, local_site, put_site

SETTINGS = """
[rules]
boost = "margin"
max_per_category = 3
repeat_after_days = 90
exclude_users = ["u3"]

[experiment]
name = "december"
arms = { item-knn = 1, popular = 1 }

[models.item-knn]
k = 5
"""


def answers(rec):
    rec.build(n=5, sql_only=True)
    best = rec.recommend("u17", model="item-knn").item_id[0]
    return [
        rec.explain("u17", best, model="item-knn"),
        rec.explain("u17", "r13"),
        rec.status().drop(columns="detail").query("not name.str.startswith('days_since')"),
        rec.experiment(since="2025-11-01", goal="cook"),
        rec.similar("r2", where="minutes < 30"),
        rec.query("select distinct user_id, arm from recommendations").sort_values(
            "user_id", ignore_index=True
        ),
    ]


on_each_warehouse = pytest.mark.parametrize(
    "engine",
    [
        pytest.param("postgres", marks=[pytest.mark.postgres, pytest.mark.xdist_group("postgres")]),
        pytest.param("spark", marks=[pytest.mark.spark, pytest.mark.xdist_group("spark")]),
    ],
)


@on_each_warehouse
def test_a_warehouse_answers_as_duckdb_does(engine, request):
    server = request.getfixturevalue(engine)
    put_site(server)
    Path("sqlrec.toml").write_text(SETTINGS)
    with local_site() as local, sqlrec.connect(server.url, schema="operating", **SOURCES) as remote:
        for found, expected in zip(answers(remote), answers(local), strict=True):
            assert len(expected)
            pd.testing.assert_frame_equal(found, expected, check_dtype=False, rtol=1e-6)


@on_each_warehouse
def test_a_warehouse_is_guarded_and_rolls_back_without_whoever_was_forgotten(engine, request):
    server = request.getfixturevalue(engine)

    def lists(where="true"):
        return sorted(server.sql(f"select user_id, item_id, score from nights.recommendations where {where}"))

    def stock(sold_out, rec=None):
        server.sql("drop table if exists stock")
        items = pd.Series([f"i{number}" for number in range(60)])
        server.put("stock", pd.DataFrame({"item_id": items, "available": items.index >= sold_out}))
        if rec and engine == "spark":
            # A session remembers a table's files until it is told that another has replaced them.
            rec.engine.execute("refresh table stock")

    server.put("nightly", random_events(0, users=60, items=60, rows=600))
    stock(sold_out=0)
    with server.connect(schema="nights", source="nightly", items_source="stock") as rec:
        rec.build(model="item-knn", n=5)
        first = lists("item_id <> 'i0'")
        rec.build(settings={"similarity": "support"})
        second = lists()
        stock(55, rec)
        with pytest.raises(SqlrecError, match="items available went from 60 to 5"):
            rec.build()
        assert lists() == second
        stock(1, rec)
        rec.rollback()
        assert (lists("source <> 'popular'"), len(lists())) == (first, 60 * 5)
        rec.rollback(to=2)
        rec.forget("u1")
        rec.rollback(to=1)
        rolled_back = lists()
        rec.build(settings={"similarity": "cosine"})
        assert (rolled_back, len(rolled_back)) == (lists(), 59 * 5)
        assert len(rec.recommend("u2")) == 5
