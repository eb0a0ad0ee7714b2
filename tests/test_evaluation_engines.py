"""An evaluation gives the same figures on every engine."""

import numpy as np
import pandas as pd
import pytest

import sqlrec
from tests.helpers import random_events
from tests.servers import postgres, spark  # noqa: F401

LOG = random_events(7).assign(
    user_id=lambda log: log.user_id.str[1:].astype(int),
    timestamp=pd.Timestamp("2026-01-01") + pd.to_timedelta(np.arange(300), unit="h"),
    rating=np.random.default_rng(7).integers(1, 6, 300).astype(float),
    basket_id=np.arange(300) // 40,
)
TEST = LOG[:80].assign(user_id=lambda log: log.user_id + 3, rating=[5.0, None, 1.0, 4.0] * 20)


def check(warehouse, **options):
    with sqlrec.connect(":memory:") as local:
        local.load(LOG)
        expected = local.evaluate("item-knn", n=3, **options)
    found = warehouse.evaluate("item-knn", n=3, **options)
    varying = ["seconds", "metrics_seconds", "evaluated_at", "evaluation_id"]
    pd.testing.assert_frame_equal(found.drop(columns=varying), expected.drop(columns=varying))


@pytest.mark.postgres
@pytest.mark.xdist_group("postgres")
@pytest.mark.parametrize(
    "options",
    [
        {"report": "report.html"},
        {"split": "last", "settings": {"half_life_days": 3}},
        {"split": "random", "repeats": True},
        {"folds": 2, "task": "rating"},
        {"test": TEST},
        {"test": TEST, "histories": LOG[100:200], "lists": LOG.assign(score=np.arange(300))},
        {"task": "cart", "horizon": "3d", "folds": 2, "report": "report.html"},
        {"task": "cart", "split": "kfold", "folds": 2},
    ],
    ids=["time", "last", "random", "kfold", "test", "files", "rolling carts", "kfold carts"],
)
def test_postgres(postgres, options):  # noqa: F811
    postgres.put("log", LOG)
    with sqlrec.connect(postgres.url, source="log") as warehouse:
        check(warehouse, **options)
    assert postgres.sql("select count(*) from sqlrec.evaluations") == [(3 if "lists" in options else 2,)]


@pytest.mark.spark
@pytest.mark.xdist_group("spark")
def test_spark(spark):  # noqa: F811
    spark.put("evaluated_log", LOG)
    with sqlrec.connect(spark.session, source="evaluated_log", schema="evaluated") as warehouse:
        check(warehouse)
