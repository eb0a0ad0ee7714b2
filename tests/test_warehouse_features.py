"""One shop, with every feature turned on and every question asked, gets the same answers on every engine."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.function_helpers import assert_functions_agree
from tests.server_helpers import assert_same_list, serving
from tests.servers import postgres, spark  # noqa: F401
from tests.warehouse_helpers import ALL_ON_SPARK, POSTGRES, SPARK, assert_same

SETTINGS = """
[rules]
exclude_items = ["i2"]
exclude_users = ["u3"]
max_per_category = 3
category_column = "aisle"

[placements.for-you]
where = "users.segment = 'all' or price < 20"
pinned = ["i9"]
new_slots = [3]
date_column = "added"

[placements.dearer]
where = "price > viewed.price"
stored = "together"
"""
SECOND_MODEL = """
[placements.aisle]
model = "popular"
where = "aisle = params.aisle and item_id <> params.skip and price <= params.most and added < params.day"
params = { aisle = "integer", skip = "text", most = "number", day = "date" }
defaults = { skip = "it's", most = 30, day = "2030-01-01" }
max_per_category = 0
max_age_days = 300
"""
VISITS = pd.DataFrame({"user_id": ["s1", "s1", "s2"], "item_id": ["i1", "i7", "i12"]})
TABLES = [
    "recommendations",
    "similar_items",
    "bought_together",
    "fallback_items",
    "placements",
]
QUESTIONS = {
    "a user": lambda rec: rec.recommend("u5"),
    "a cart": lambda rec: rec.recommend(item=["i1", "i7"]),
    "a placement": lambda rec: rec.recommend("u5", placement="for-you"),
    "bought together": lambda rec: rec.similar("i1", together=True),
}
#: Spark takes many seconds for each.
MORE_QUESTIONS = {
    "several users": lambda rec: rec.recommend(["u5", "u6", "nobody"]),
    "a user in a session": lambda rec: rec.recommend("u5", item=["i4", "i12"]),
    "histories": lambda rec: rec.recommend(histories=VISITS),
    "parameters": lambda rec: rec.recommend("u5", placement="aisle", params={"aisle": 1}),
    "a product page": lambda rec: rec.similar("i1", placement="dearer"),
    "a filtered product page": lambda rec: rec.similar("i1", where="price > 25"),
    "given items": lambda rec: rec.rank("u5", ["i1", "i7", "i12", "unknown"]),
    "an audience": lambda rec: rec.audience("i7", n=5),
    "an explanation": lambda rec: rec.explain("u5", "i7"),
}


@cache
def shop(users, items):
    """Typed events with times, baskets, prices, guests and refunds. The last two items are new."""
    random, start, events = np.random.default_rng(0), pd.Timestamp("2026-01-01"), []
    for visit in range(4 * users):
        user, time = visit % users, start + pd.Timedelta(days=200 * random.random()).round("s")
        for step, item in enumerate(np.unique((user % 5 + 5 * random.geometric(8 / items, 7)) % (items - 2))):
            funnel = ["impression", "view", "add_to_cart", "purchase", "refund"]
            for depth, event in enumerate(funnel[: random.choice([1, 2, 2, 3, 4, 4, 4, 5])]):
                at, is_sale = time + pd.Timedelta(minutes=5 * step + depth), depth >= 3
                sale = (f"b{visit}", 1.0 + item % 30) if is_sale else (None, None)
                events.append((None if is_sale and not user else f"u{user}", f"i{item}", at, event, *sale))
    numbers = np.arange(items)
    catalogue = {
        "item_id": [f"i{number}" for number in numbers],
        "aisle": numbers % 4,
        "price": 1.0 + numbers % 30,
        "added": start + pd.to_timedelta(np.where(numbers < items - 2, 0, 199), unit="D"),
    }
    return {
        "events": pd.DataFrame(
            events, columns=["user_id", "item_id", "timestamp", "event", "basket_id", "price"]
        ),
        "items": pd.DataFrame(catalogue),
        "users": pd.DataFrame(
            {"user_id": [f"u{n}" for n in range(users)], "segment": ["all", "thrifty"] * (users // 2)}
        ),
    }


def with_plain_nulls(rows):
    return rows.astype(object).where(rows.notna(), None)


def assert_serves_as_python_answers(url, rec):
    def same(reply, rows):
        assert_same_list(reply, with_plain_nulls(rows).to_dict("records"))

    with serving(url, schema="features") as client:
        for asked in ({"user": "u5"}, {"item": ["i1", "i7"]}, {"user": "u5", "placement": "for-you"}):
            same(client.ask("recommend", reasons=True, **asked), rec.recommend(**asked))
        same(client.ask("similar", item="i1", together=True, reasons=True), rec.similar("i1", together=True))
        ranked = client.post("/v1/rank", json={"user": "u5", "items": ["i1", "i7", "i12"], "reasons": True})
        same(ranked.json(), rec.rank("u5", ["i1", "i7", "i12"]))


def rows_of(rec, table):
    rows = rec.query(f"select * from {table}")
    return rows.sort_values([name for name in rows if rows[name].dtype.kind != "f"], ignore_index=True)


@pytest.mark.parametrize(
    ("engine", "users", "items", "validates"),
    [
        pytest.param("postgres", 40, 40, False, marks=POSTGRES),
        pytest.param("postgres", 400, 150, True, marks=POSTGRES),
        pytest.param("spark", *((400, 150, True) if ALL_ON_SPARK else (20, 30, False)), marks=SPARK),
    ],
)
def test_the_default_model_answers_as_it_does_locally(request, engine, users, items, validates, rec):
    server, tables = request.getfixturevalue(engine), shop(users, items)
    is_thorough = engine == "postgres" or ALL_ON_SPARK
    Path("sqlrec.toml").write_text(SETTINGS + SECOND_MODEL * is_thorough)
    for name, rows in tables.items():
        server.put(f"shop_{name}", rows)
        rec.load(rows, name)
    sources = {"source": "shop_events", "items_source": "shop_items", "users_source": "shop_users"}
    with server.connect(schema="features", **sources) as remote:
        found, expected = (
            json.loads(each.build(n=5).set_index("model").settings["auto"]) for each in (remote, rec)
        )
        assert found == expected
        # Only a learned blend has this boost. ease is tried there, but need not be kept.
        assert ("inflow" in found["boosts"]) == validates
        questions = {table: lambda each, table=table: rows_of(each, table) for table in TABLES} | QUESTIONS
        for name, ask in (questions | (MORE_QUESTIONS if is_thorough else {})).items():
            answer = ask(rec)
            assert len(answer), name
            assert_same(with_plain_nulls(ask(remote)), with_plain_nulls(answer))
        # Spark has neither the functions nor the server.
        if engine == "postgres":
            assert_functions_agree(remote, users=("u5", "nobody"), carts=(["i1", "i7"],))
            assert_serves_as_python_answers(server.url, rec)
