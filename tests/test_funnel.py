"""`auto` on typed events: views, carts and purchases."""

import json
from math import exp, log
from pathlib import Path

import duckdb
import pandas as pd
import pytest

import sqlrec
from sqlrec.engines.duckdb.limited import LimitedDuckDB
from sqlrec.errors import SqlrecError
from tests.servers import postgres, spark  # noqa: F401
from tests.test_typed_events import log as typed
from tests.typed_shop import DAY, START, typed_shop
from tests.warehouse_helpers import assert_same, ranks

KITCHEN = typed(
    "ann kettle view 0 / ann mug view 0 / ann mug add_to_cart 0 / ann pan add_to_cart 0 / ann pan remove_from_cart 1 / "
    "bob kettle view 0 / bob tea purchase 1 / cat kettle view 0 / cat tea purchase 1 / cat jam view 1"
)


def test_the_cart_and_the_views_lead_and_each_row_says_why(rec):
    rec.build(KITCHEN)
    live = rec.recommend("ann")
    assert live[["item_id", "reason"]].values.tolist() == [
        ["mug", "in your cart"],
        ["kettle", "you viewed this"],
        ["tea", "people who viewed kettle bought this"],
        ["jam", "kettle"],
    ]
    stored = rec.query(
        "select item_id, reason, score from recommendations where user_id = 'ann' order by rank"
    )
    pd.testing.assert_frame_equal(stored, live[list(stored)], check_dtype=False)
    for item, score in zip(live.item_id, live.score, strict=True):
        assert rec.explain("ann", item).contribution.sum() == pytest.approx(score)
    assert rec.explain("ann", "tea").label[0] == "people who viewed kettle bought this"


def test_a_cart_and_a_purchase_since_the_build_count_at_once(rec):
    rec.build(KITCHEN)
    rec.load(typed("ann jam add_to_cart 2 / ann mug purchase 2"))
    found = rec.recommend("ann")
    assert (found.item_id[0], found.reason[0]) == ("jam", "in your cart")
    assert "mug" not in set(found.item_id)


def test_own_terms_are_as_the_manual_defines_them(rec):
    rows = typed("u a view 0 / u a view 7 / v a view 0 / v a buy 1 / w b view 14 / x c view 0 / y d buy 0")
    weights = {"own": 1, "repeated": 10, "last_week": 100, "conversion": 1600}
    rec.build(rows, settings={"weights": {"graph": 1}, "funnel": {"browsing": weights}})
    # Four users viewed something and one of them bought it: a typical rate of (1 + 1) / (4 + 1), to the nearest 1%.
    conversion = log((1 + 2) / (2 * exp(round(log(0.4), 2)) + 2))
    assert rec.recommend("u").score[0] == pytest.approx(1 + 10 * log(2) + 100 * 0.5 + 1600 * conversion)


def test_the_compiled_script_finds_the_roles_and_the_funnel_for_itself():
    with duckdb.connect() as connection, sqlrec.connect(connection) as rec:
        rec.load(typed_shop(40))
        script = rec.compile(model="auto")
        rec.build()
        connection.execute(script)
        assert_same(ranks(rec.query, "sqlrec.recommendations"), ranks(rec.query, "recommendations"))


def test_a_term_that_does_not_exist_is_refused(rec):
    with pytest.raises(SqlrecError, match='Did you mean "links"'):
        rec.build(KITCHEN, settings={"funnel": {"view": {"link": 1}}})


def test_without_times_the_views_of_a_held_out_purchase_stay(rec):
    rows = [
        (f"u{user}", f"i{(user + step) % 30}", event)
        for user in range(60)
        for step in range(4)
        for event in ("view", "buy")
    ]
    rec.load(pd.DataFrame(rows, columns=["user", "item", "event"]))
    found = rec.evaluate("popular", test_share=0.25).iloc[0]
    assert (found.users, found.touched_share) == (60, 1)


def ndcg(log, cut, config="", **options):
    Path("sqlrec.toml").write_text(config)
    with sqlrec.connect(":memory:") as rec:
        rec.load(log[log.timestamp < cut])
        return rec.evaluate("auto", test=log[log.timestamp >= cut], **options).iloc[0]


@pytest.mark.slow
def test_the_learned_funnel_beats_the_fixed_one_where_the_names_mislead(monkeypatch):
    log, cut = typed_shop(4000), START + 80 * DAY
    fixed = "[models.auto]\nweights = { graph = 1 }"
    learned = ndcg(log, cut)
    blind = ndcg(log, cut, "[models.auto]\nfunnel = { touched = { own = 1 } }")
    assert min(learned.ndcg, ndcg(log, cut, fixed).ndcg) > 1.1 * blind.ndcg
    assert {"view_item", "add_to_cart"} <= set(json.loads(learned.settings)["funnel"])
    # The fixed funnel trusts a cart more than a view, which suits this shop until the two change names.
    swapped = log.replace({"event": {"view_item": "add_to_cart", "add_to_cart": "view_item"}})
    assert ndcg(swapped, cut).ndcg > 0.98 * learned.ndcg > 1.05 * ndcg(swapped, cut, fixed).ndcg
    # Under a memory limit, the examples come in shares.
    monkeypatch.setattr(LimitedDuckDB, "shares_for", lambda self, size: 3)
    assert ndcg(log, cut).settings == learned.settings


@pytest.mark.slow
def test_with_few_purchases_the_blend_is_still_validated(rec, caplog):
    caplog.set_level("INFO")
    log = typed_shop()
    rec.build(log[(log.event != "purchase") | (log.user_id < "u11")])
    assert "on every positive event, as too few reached the target" in caplog.text


@pytest.mark.slow
def test_a_crawler_with_the_newest_times_changes_no_list(sample):
    log = pd.read_csv(sample / "events.csv", parse_dates=["timestamp"])
    pages = [*log.item_id.unique(), *(f"junk{number}" for number in range(500))]
    crawl = pd.DataFrame({"user_id": "bot", "item_id": pages, "event": "view"})
    lists = []
    for rows in (log, pd.concat([log, crawl.assign(timestamp=pd.Timestamp("2026-02-01"))])):
        with sqlrec.connect(":memory:") as rec:
            rec.build(rows, settings={"max_history": 100})
            lists.append(
                rec.query(
                    "select user_id, rank, item_id from recommendations where user_id <> 'bot' order by all"
                )
            )
    pd.testing.assert_frame_equal(*lists)


@pytest.mark.parametrize(
    ("engine", "users", "timed"),
    [
        pytest.param(
            "postgres", 1600, False, marks=[pytest.mark.postgres, pytest.mark.xdist_group("postgres")]
        ),
        pytest.param("postgres", 60, True, marks=[pytest.mark.postgres, pytest.mark.xdist_group("postgres")]),
        pytest.param("spark", 60, True, marks=[pytest.mark.spark, pytest.mark.xdist_group("spark")]),
    ],
)
def test_a_warehouse_gives_the_same_lists(request, rec, engine, users, timed):
    log, server = typed_shop(users), request.getfixturevalue(engine)
    log = log if timed else log.drop(columns="timestamp")
    server.sql("create schema if not exists shop")
    server.put(f"shop.typed_{users}", log)
    with server.connect(schema=f"funnel_{users}", source=f"shop.typed_{users}") as remote:
        used = json.loads(remote.build().settings.item())
        assert ("view_item" in used["funnel"]) == (users == 1600)
        rec.build(log, settings={name: value for name, value in used.items() if name not in ("n", "repeats")})
        assert_same(ranks(remote.query, "recommendations"), ranks(rec.query, "recommendations"))
        assert list(remote.recommend("u1").reason) == list(rec.recommend("u1").reason)
