"""`explain`, `status`, a filtered `similar` and the arms of an experiment are the same on every engine."""

from pathlib import Path

import pandas as pd
import pytest

import sqlrec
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
        rec.status().drop(columns="detail"),
        rec.similar("r2", where="minutes < 30"),
        rec.query("select distinct user_id, arm from recommendations").sort_values(
            "user_id", ignore_index=True
        ),
    ]


@pytest.mark.parametrize(
    "engine",
    [
        pytest.param("postgres", marks=[pytest.mark.postgres, pytest.mark.xdist_group("postgres")]),
        pytest.param("spark", marks=[pytest.mark.spark, pytest.mark.xdist_group("spark")]),
    ],
)
def test_a_warehouse_answers_as_duckdb_does(engine, request):
    server = request.getfixturevalue(engine)
    put_site(server)
    Path("sqlrec.toml").write_text(SETTINGS)
    with local_site() as local, sqlrec.connect(server.url, schema="operating", **SOURCES) as remote:
        for found, expected in zip(answers(remote), answers(local), strict=True):
            assert len(expected)
            pd.testing.assert_frame_equal(found, expected, check_dtype=False, rtol=1e-6)
