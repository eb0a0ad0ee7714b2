"""For the same events, the server's lists are the command's, for every model."""

import random
import sys
from pathlib import Path

import pandas as pd
import pytest

import sqlrec
from sqlrec.commands.answers import explain, rank, recommend, similar
from sqlrec.commands.answers.options import ListOptions
from sqlrec.commands.live.quick import NeedsEngine
from sqlrec.commands.session import Session
from sqlrec.engines.resident.fetching import Fetcher
from sqlrec.models import KINDS
from tests import warehouse_helpers
from tests.server_helpers import DB, assert_same_list, serving
from tests.typed_shop import typed_shop

pytestmark = pytest.mark.slow

RULES = """
[events]
weighting = "log"
half_life_days = 90
event_weights = { cook = 3, save = 2 }
cancels = { unsave = "save" }
deletes_user = ["delete"]
withdraws_item = ["withdraw"]
[rules]
where = "title not like '%SOUP%'"
boost = "1 + minutes / 40"
max_per_category = 2
repeat_after_days = 30
exclude_users = ["u3"]
[experiment]
name = "first"
arms = { item-knn = 1, auto = 1 }
[placements.quick]
where = "minutes <= params.most"
params = { most = "integer" }
pinned = ["r5"]
new_slots = [3]
new_days = 200
"""


def new_events(seed):
    chance, kinds = random.Random(seed), ["view", "save", "cook", "COOK", "unsave", None]
    return [
        {
            "user_id": chance.choice(["u1", "u17", "newcomer"]),
            "item_id": f"r{chance.randint(1, 40)}",
            "timestamp": f"2026-0{chance.randint(1, 9)}-01T12:00:00.{number:06}",
            "event": chance.choice(kinds),
            "rating": chance.choice([None, None, 1, 5]),
            "quantity": chance.choice([None, None, 3, -1]),
        }
        for number in range(1, 31)
    ]


def compare(client, db, **options):
    """`db` has had the server's events by `load`, so it owes nothing to the journal."""
    asked = ListOptions(**options)
    query = {"reasons": True, **asked.params} | ({"placement": asked.placement} if asked.placement else {})
    with Session(db, read_only=True) as session:
        for user in ("u1", "u3", "u401", "newcomer"):
            rows = recommend.recommend(session, [user], (), asked).records()
            reply = client.ask("recommend", user=user, **query)
            assert_same_list(reply, rows)
            assert reply["arm"] == rows[0]["arm"]
            assert client.listed(user=user, **query | {"reasons": False}) == [row["item_id"] for row in rows]
        for users in ([], ["u17"], ["nobody"]):
            rows = recommend.recommend(session, users, ["r9", "r2", "unknown"], asked).records()
            assert_same_list(client.ask("recommend", user=users, item=["r9", "r2", "unknown"], **query), rows)
        listed = client.listed(user="u1", **query)
        further = client.listed(user="u1", n=30, **query)[-1]
        for item in (listed[0], listed[-1], further):
            rows = explain.explain(session, "u1", item, asked).records()
            reply = client.ask(
                "explain", user="u1", item=item, **{k: v for k, v in query.items() if k != "reasons"}
            )
            assert (reply["status"], reply["summary"]) == (rows[0]["status"], rows[0]["summary"])
            causes = {
                (row["kind"], row["because"], row["label"]): row["contribution"]
                for row in rows
                if row["contribution"]
            }
            assert {
                (row["kind"], row["because"], row["label"]): row["contribution"] for row in reply["causes"]
            } == pytest.approx(causes)
        rows = similar.similar(session, "r2", None, asked).records()
        assert_same_list(client.ask("similar", item="r2", **query), rows)
        items = [f"r{number}" for number in range(50, 30, -1)]
        reply = client.post(
            "/v1/rank", json={"user": "u1", "items": items, "reasons": True, **options}
        ).json()
        assert_same_list(reply, rank.rank(session, "u1", items, asked).records())


@pytest.fixture
def needs(monkeypatch):
    """Gains an entry whenever a question cannot be answered from memory."""
    found = []
    monkeypatch.setattr(NeedsEngine, "__init__", lambda _: found.append(sys.exception()))
    return found


def check(model, *pages):
    with warehouse_helpers.local_site(DB) as rec:
        rec.build(model=model, n=5)
    Path("other.duckdb").write_bytes(Path(DB).read_bytes())
    with serving() as client:
        with Session("other.duckdb", read_only=True) as session:
            assert_same_list(
                client.ask("recommend", user="u2", reasons=True),
                recommend.recommend(session, ["u2"]).records(),
            )
        gone = client.listed(user="u2")[0]
        client.tell(*new_events(0))
        client.tell({"item_id": gone, "available": False}, to="items")
        with sqlrec.connect("other.duckdb") as rec:
            rec.load(pd.DataFrame(new_events(0)), append=True)
            rec.query(f"update items set available = false where item_id = '{gone}'")
        for page in ({}, *pages):
            compare(client, "other.duckdb", **page)


@pytest.mark.parametrize("model", KINDS)
def test_lists_are_the_commands_and_come_from_memory(model, needs):
    check(model)
    assert not needs


def test_so_they_are_under_every_kind_of_rule(needs):
    Path("sqlrec.toml").write_text(RULES)
    check(["item-knn", "auto"], {"placement": "quick", "params": {"most": 30}})
    assert not needs


def test_a_filter_is_tested_once_for_users_who_look_the_same_to_it(monkeypatch):
    Path("sqlrec.toml").write_text(
        '[placements.mine]\nwhere = "minutes <= users.patience or minutes > viewed.minutes"'
    )
    with warehouse_helpers.local_site(DB) as rec:
        rec.load(pd.DataFrame({"user_id": ["u1", "u2", "u4"], "patience": [20, 20, 45]}), "users")
        rec.build(model="item-knn", n=5)
    with serving() as client, Session(DB, read_only=True) as session:
        fetched, arrays, needed = [], Fetcher.arrays, []
        monkeypatch.setattr(Fetcher, "arrays", lambda *given: fetched.append(given) or arrays(*given))
        for user, *items in map(str.split, ("u1 r2", "u2 r2", "u4 r2", "u5 r2", "u1 r9")):
            fetched.clear()
            rows = recommend.recommend(session, [user], items, ListOptions(placement="mine")).records()
            assert_same_list(
                client.ask("recommend", user=user, item=items, placement="mine", reasons=True), rows
            )
            needed.append(bool(fetched))
    assert needed[1:3] == [False, True]


def test_so_they_are_where_auto_has_learned_a_funnel(needs):
    log = typed_shop()
    with sqlrec.connect(DB) as rec:
        rec.build(log)
        assert "fit_funnel_weights" in rec.store().state.models["auto"].tables
    users, item = list(log.user_id.unique()[:6]), log.item_id.iloc[-1]
    with serving() as client, Session(DB, read_only=True) as session:
        client.tell(*({"user_id": user, "item_id": item, "event": "add_to_cart"} for user in users[:3]))
        for user in users:
            assert_same_list(
                client.ask("recommend", user=user, reasons=True),
                recommend.recommend(session, [user]).records(),
            )
    assert not needs
