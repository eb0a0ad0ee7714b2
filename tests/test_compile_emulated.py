"""The scripts for BigQuery and Snowflake give DuckDB's rows, in ZetaSQL and in fakesnow."""

import json
import os
import subprocess
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest

import sqlrec
from sqlrec.models import KINDS
from sqlrec.models.auto.settings import HABIT_FEATURES, ITEM_FEATURES, TERMS
from tests.warehouse_helpers import RULES

pytestmark = [pytest.mark.emulators]
NOT_IN_THEIR_SQL = {"svd", "nmf", "ease", "content"}
EVERY_TERM = {
    name: 1 / (3 + place) for place, name in enumerate(TERMS) if TERMS[name].view not in ("short", "habit")
}
BOOSTS = dict.fromkeys(ITEM_FEATURES, 0.1)
POWERS = {"length_powers": {"recent": 0.3, "similar_users": 0.2, "trending": -0.5}, "likeness_power": 2}
HABITS = {"weights": {"graph_short": 1, "repeats_habit": 1}, "habits": dict.fromkeys(HABIT_FEATURES, 0.1)}
CANCELLATIONS = """
[events]
cancels = { refund = "purchase" }
target = "cart"
window_days = 120
[rules]
hide = "all"
exclude_items = ["i2"]
"""
#: The options of `compile`, and sqlrec.toml.
CASES = {kind: ({"model": kind}, "") for kind in KINDS if kind not in NOT_IN_THEIR_SQL} | {
    "switch": ({"model": "switch", "settings": {"members": ["popular", "item-knn"]}}, ""),
    "auto with every term": (
        {
            "settings": {"weights": EVERY_TERM, "boosts": BOOSTS, "repeat_boosts": BOOSTS} | POWERS,
            "repeats": True,
        },
        "",
    ),
    "auto with habits": ({"settings": HABITS, "repeats": True}, ""),
    "ratings": ({"model": "item-knn", "settings": {"similarity": "pearson", "weighting": "rating"}}, ""),
    "baskets": ({"model": "item-knn", "settings": {"count_by": "baskets", "similarity": "lift"}}, ""),
    "business rules": ({"model": "item-knn"}, RULES + 'max_per_category = 2\ncategory_column = "aisle"'),
    "cancellations": ({"model": "item-knn"}, CANCELLATIONS),
    "mining": ({"min_count": 2, "max_length": 3}, ""),
}


@cache
def inputs():
    """A tiny shop with every kind of column, since ZetaSQL joins by nested loops."""
    random, start, events = np.random.default_rng(0), datetime(2026, 1, 1), []
    for basket in range(24):
        user, time = f"u{basket % 9}", str(start + timedelta(days=7 * basket, seconds=basket / 4))
        for item in sorted(set(random.geometric(0.18, 4).clip(max=13).tolist())):
            event = str(
                random.choice(["view", "view", "cart", "purchase", "purchase", "refund", "impression"])
            )
            rating = [None, 1.0, 2.5, 4.0, 5.0][random.integers(5)]
            events.append(
                [user, f"i{item}", time, event, rating, 1 + item % 2, f"b{basket}", item / 2, "web"]
            )
    # A guest, and an event with no time.
    events[3][0] = events[8][2] = None
    columns = {"user_id": "text", "item_id": "text", "created_at": "timestamp", "event": "text"}
    # A column named like a table's alias takes its place in BigQuery.
    columns |= {
        "rating": "double",
        "quantity": "integer",
        "basket_id": "text",
        "price": "double",
        "source": "text",
    }
    # Nothing that content reads, since only DuckDB's script would use it.
    about = {
        "item_id": "text",
        "aisle": "integer",
        "minutes": "integer",
        "available": "boolean",
    }
    return {
        "events": {"columns": columns, "rows": events},
        "items": {
            "columns": about,
            "rows": [[f"i{n}", n % 3, 5 * n, n != 4] for n in range(1, 15)],
        },
        "follows": {
            "columns": {"user_id": "text", "followed_id": "text"},
            "rows": [[f"u{n}", f"u{n * step % 10}"] for n in range(1, 10) for step in (3, 8)],
        },
    }


@cache
def emulator(config, dialect):
    python = os.environ.get("SQLREC_EMULATORS") or Path.home() / ".cache/sqlrec-emulators/bin/python"
    command = [python, Path(__file__).parent / "emulators/run.py", dialect]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    config.add_cleanup(process.communicate)
    return process


def in_order(rows):
    frame = pd.DataFrame(rows).map(lambda value: str(list(value)) if isinstance(value, list) else value)
    exact = [name for name in frame if not any(isinstance(value, float) for value in frame[name])]
    return frame.sort_values(exact, ignore_index=True)


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize(
    "dialect", [pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in ("bigquery", "snowflake")]
)
def test_a_script_gives_the_rows_of_duckdb(pytestconfig, dialect, case):
    options, toml = CASES[case]
    Path("sqlrec.toml").write_text(toml)
    with duckdb.connect() as local:
        for name, table in inputs().items():
            columns = ", ".join(f"{column} {kind}" for column, kind in table["columns"].items())
            local.execute(f"create table {name} ({columns})")
            local.from_df(pd.DataFrame(table["rows"])).insert_into(name)
        rec = sqlrec.connect(local, source="events", items_source="items", follows_source="follows")
        script, own_script = (
            rec.compile(each, time_column="created_at", **options) for each in (dialect, "duckdb")
        )
        local.execute(own_script)
        names = local.sql("select table_name from duckdb_tables() where schema_name = 'sqlrec'").fetchall()
        expected = {name: rec.engine.rows(f"select * from sqlrec.{name}").records() for (name,) in names}
    process = emulator(pytestconfig, dialect)
    print(
        json.dumps({"script": script, "inputs": inputs(), "results": list(expected)}),
        file=process.stdin,
        flush=True,
    )
    answer = json.loads(process.stdout.readline())
    if "error" in answer:
        pytest.fail(answer["error"], pytrace=False)
    assert all(expected.values())
    for name, rows in expected.items():
        pd.testing.assert_frame_equal(
            in_order(answer["results"][name]), in_order(rows), check_dtype=False, rtol=1e-6
        )
