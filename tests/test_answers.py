"""Sessions, batches, `rank`, reasons, excluded items and short lists."""

import shutil
from pathlib import Path

import duckdb
import pandas as pd
import pytest

import sqlrec
from sqlrec.engines.duckdb import plans
from sqlrec.engines.duckdb.pieces import Pieces
from sqlrec.errors import SqlrecError
from sqlrec.models.auto import Auto
from sqlrec.pipeline.model import Model
from tests import warehouse_helpers
from tests.helpers import events, random_events
from tests.typed_shop import typed_shop

SHOWN = ["item_id", "source", "reason"]


def same(found, expected):
    assert found[SHOWN].fillna("").values.tolist() == expected[SHOWN].fillna("").values.tolist() != []
    assert found.score.tolist() == pytest.approx(expected.score.tolist(), rel=1e-6)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    path = tmp_path_factory.mktemp("pages") / "site.duckdb"
    with warehouse_helpers.local_site(path) as rec:
        rec.build(model=["sequence", "item-knn"], n=5)
    return path


@pytest.fixture
def site(built):
    with sqlrec.connect(shutil.copy(built, "sqlrec.duckdb")) as rec:
        yield rec


@pytest.mark.parametrize("user", ["u1", "visitor"])
def test_a_session_is_the_user_with_those_items_as_their_newest_events(site, user):
    items = ["r30", "r90", "r150"]
    session, backwards = (site.recommend(user, item=each) for each in (items, items[::-1]))
    assert session.item_id.tolist() != backwards.item_id.tolist()
    assert set(session.user_id) == {user}
    times = pd.date_range("2026-02-01", periods=3, freq="s")
    site.load(pd.DataFrame({"user_id": user, "item_id": items, "timestamp": times}), append=True)
    same(session, site.recommend(user))


def test_histories_get_the_lists_of_stored_users_with_those_events_and_store_nothing(site):
    log = warehouse_helpers.site()["events"].query("user_id in ('u1', 'u2', 'u3')")
    found = site.recommend(histories=log.assign(user_id="s" + log.user_id), model="item-knn")
    expected = site.query(
        "from all_recommendations where model = 'item-knn' and user_id in ('u1', 'u2', 'u3') order by user_id, rank"
    )
    same(found, expected)
    assert found.user_id.tolist() == ("s" + expected.user_id).tolist()
    assert site.query("from events where user_id like 's%'").empty


def test_histories_with_no_times_are_in_the_order_of_their_rows(site, cli):
    Path("sessions.csv").write_text("user_id,item_id\na,r30\nb,r150\na,r150\nb,r30\nc,gone\n")
    expected = {
        "a": site.recommend("a", item=["r30", "r150"]),
        "b": site.recommend("b", item=["r150", "r30"]),
    }
    expected["c"] = site.recommend("c")
    site.close()
    found = pd.DataFrame(cli("recommend", "--histories", "sessions.csv", "--format", "json").rows)
    for user, rows in expected.items():
        same(found[found.user_id == user], rows)


def test_many_users_get_their_own_lists_by_their_own_arms_in_the_order_asked(site, caplog):
    site.close()
    Path("sqlrec.toml").write_text('[experiment]\nname = "x"\narms = { item-knn = 1, sequence = 1 }')
    users = ["u7", "nobody", "u2", "u401", "u3", "u1"]
    with sqlrec.connect() as rec:
        rec.build(model="item-knn", publish="copy.duckdb")
        found = rec.recommend(users)
        assert '"nobody" is unknown' in caplog.text
        one_by_one = pd.concat(map(rec.recommend, users))
    same(found, one_by_one)
    assert found.user_id.tolist() == one_by_one.user_id.tolist()
    assert set(found.model) == set(found.arm) == {"item-knn", "sequence"}
    with sqlrec.connect("copy.duckdb") as copy:
        columns = ["model", "user_id", "item_id"]
        assert copy.recommend(users)[columns].equals(found[columns])


def test_a_list_of_numbers_is_several_users(rec):
    rec.build(events("1:a,b 2:a,c 3:b,c").astype({"user_id": int}), model="item-knn", n=1)
    assert rec.recommend([1, 2, 3])[["user_id", "item_id"]].values.tolist() == [[1, "c"], [2, "b"], [3, "a"]]


def test_rank_gives_every_item_once_and_what_cannot_be_listed_last(site, caplog):
    order = site.recommend("u1", n=300, repeats=True).item_id.tolist()
    seen = warehouse_helpers.site()["events"].query("user_id == 'u1' and item_id in @order").item_id.iloc[0]
    # r13 is not available, and r211 has no events.
    given = ["nothing", "r211", "r13", order[9], seen, order[2], order[9]]
    found = site.rank("u1", given)
    assert found.item_id.tolist() == [item for item in order if item in given] + ["nothing", "r13"]
    assert found["rank"].tolist() == list(range(1, len(set(given)) + 1))
    assert found.source.tolist()[-2:] == ["unranked"] * 2
    assert "nothing" in caplog.text
    popular = site.recommend("nobody").item_id.tolist()
    assert site.rank(None, popular[::-1]).item_id.tolist() == popular
    with pytest.raises(SqlrecError, match="10,000 items at most"):
        site.rank("u1", range(10_001))


def test_stored_lists_have_reasons_unless_they_are_large_or_published(rec, monkeypatch, caplog):
    reasons = "select item_id, reason from recommendations where user_id = 'me'"
    rec.build(events("me:a,b u1:a,x u2:a,x u3:b,x,y"), model="item-knn", publish="copy.duckdb")
    assert sorted(rec.query(reasons).values.tolist()) == [["x", "a"], ["y", "b"]]
    with duckdb.connect("copy.duckdb", read_only=True) as copy:
        assert copy.sql("select count(*) > 0, count(reason) from all_recommendations").fetchall() == [
            (True, 0)
        ]
    monkeypatch.setattr(Model, "pairs_for_reasons", 89)
    with caplog.at_level("INFO"):
        rec.build()
    assert "set reasons = true" in caplog.text
    assert rec.query(reasons).reason.isna().all()
    rec.build(model="auto", default=True)
    assert set(rec.query(reasons).reason) == {"a", "b"}


@pytest.mark.parametrize(
    ("model", "settings"),
    [
        ("auto", {"weights": {"graph": 1, "similar_users": 5}, "likeness_power": 4}),
        (
            "auto",
            {"weights": {"graph": 1, "graph_latest": 2, "trending": 1, "friends": 3, "similar_users": 1}},
        ),
        ("item-knn", {"aggregation": "max"}),
    ],
)
def test_a_stored_reason_is_the_largest_cause_by_every_plan(rec, monkeypatch, model, settings):
    def reasons(**options):
        rec.build(model=model, settings=settings, **options)
        return rec.query("select user_id, item_id, reason from recommendations where score > 0 order by all")

    is_typed = "friends" in settings.get("weights", ())
    rec.load(log := typed_shop(users=40, items=40) if is_typed else random_events(4))
    users = sorted(set(log.user_id))
    rec.load(pd.DataFrame({"user_id": users[1:], "followed_id": users[:-1]}), as_="follows")
    pruned = reasons(sql_only=True)
    assert pruned.reason.notna().all()
    monkeypatch.setattr(plans.DuckDBPlanner, "finds_causes", lambda self: True)
    monkeypatch.setattr(Pieces, "within", lambda *_: Pieces(2, 2, 2_000))
    pd.testing.assert_frame_equal(pruned, reasons())
    if not is_typed:
        monkeypatch.setattr(Auto, "leading_causes", Auto.contributions)
        pd.testing.assert_frame_equal(pruned, reasons(sql_only=True))


def test_no_kept_run_names_a_forgotten_user_as_a_reason():
    with sqlrec.connect() as rec:
        rec.build(events("me:a pal-7431:a,x u2:a,y"), model="user-knn")
        assert "user pal-7431" in set(rec.query("from recommendations").reason)
        rec.build()
        rec.forget("pal-7431")
    assert b"pal-7431" not in Path("sqlrec.duckdb").read_bytes()


def test_an_excluded_item_is_as_if_it_had_never_been_there(rec):
    log = random_events(2)
    Path("sqlrec.toml").write_text('[rules]\nexclude_items = ["i0"]')
    with sqlrec.connect(":memory:") as excluding:
        excluding.build(log, model="item-knn")
        with pytest.raises(sqlrec.SqlrecError, match="take it out of exclude_items"):
            excluding.similar("i0")
        itemsets = excluding.itemsets(min_count=5)
        Path("sqlrec.toml").unlink()
        rec.build(log[log.item_id != "i0"], model="item-knn")
        for table in ("recommendations", "similar_items"):
            pd.testing.assert_frame_equal(
                *(each.query(f"from {table} order by all") for each in (excluding, rec))
            )
        same(excluding.recommend("u1"), rec.recommend("u1"))
        pd.testing.assert_frame_equal(itemsets, rec.itemsets(min_count=5))


def test_a_cap_leaves_similar_items_full_and_a_short_list_gets_a_notice(caplog):
    Path("sqlrec.toml").write_text("[rules]\nmax_per_category = 2")
    log = random_events(3)
    items = pd.DataFrame(
        {"item_id": [f"i{n}" for n in range(25)], "category": [f"c{n // 4}" for n in range(25)]}
    )
    users, category = log.groupby("item_id").user_id.agg(set), items.set_index("item_id").category
    with sqlrec.connect(":memory:") as rec:
        rec.load(items, "items")
        rec.build(log, model="item-knn", settings={"k": 6})
        stored = rec.query("from similar_items").groupby("item_id").similar_id.agg(list)
        for item, own in users.items():
            related = [other for other in users.index if other != item and users[other] & own]
            assert len(stored[item]) == min(category[related].value_counts().clip(upper=2).sum(), 10)
            assert category[stored[item]].value_counts().max() <= 2
        assert rec.similar("i0").similar_id.tolist() == stored["i0"]
        assert not caplog.text
        assert len(rec.recommend("nobody", where="category = 'c1'")) == 2
        assert "only 2 of 10 items: no more qualify under max_per_category = 2" in caplog.text


def test_a_service_line_is_pointed_out_until_it_is_excluded(caplog):
    titles = {"a": "Carriage Clock", "b": "Post Box", "p": "DOTCOM POSTAGE", "s": "Shipping"}
    with sqlrec.connect() as rec:
        rec.load(pd.DataFrame({"item_id": list(titles), "title": titles.values()}), "items")
        log = events("u3:a,b u1:a,p u2:b,p,s")
        rec.build(log.assign(timestamp=1_700_000_000 + log.index), model="popular")
        assert "service_items" in set(rec.status().query("level == 'warning'").name)
    assert "p (dotcom postage), s (shipping)." in caplog.text
    Path("sqlrec.toml").write_text('[rules]\nexclude_items = ["p", "s"]')
    with sqlrec.connect() as rec:
        assert set(rec.recommend("nobody").item_id) == {"a", "b"}
        rec.build(accept=True)
        # The newest event is an excluded item's, and the build has not missed it.
        assert not {"service_items", "events_since_build"} & set(
            rec.status().query("level == 'warning'").name
        )


def test_an_audience_is_those_whose_history_points_to_the_item_and_then_the_most_active(rec):
    titles = {"a": "red hat", "b": "blue sock", "c": "green mug", "d": "tin cup", "x": "wool scarf"}
    rec.load(pd.DataFrame({"item_id": list(titles), "title": titles.values()}), "items")
    rec.build(events("has:a,x light:a heavy:a,b,c,d other:b,c lone:d"), model="item-knn")
    found = rec.audience("x")
    assert found[["user_id", "source"]].values.tolist() == [
        ["heavy", "item-knn"],
        ["light", "item-knn"],
        ["other", "active"],
        ["lone", "active"],
    ]
    # The cosine of a and x is 1 / sqrt(3), and the users have four items and one.
    assert found.score.tolist() == pytest.approx([2 / 3**0.5, 1 / 3**0.5, 0, 0])
    assert found.reason_title.tolist()[:2] == ["red hat"] * 2
    assert "has" in set(rec.audience("x", repeats=True).user_id)
    rec.load(pd.DataFrame({"item_id": ["new"], "title": ["tin bowl"], "available": [False]}), "items")
    found = rec.audience("new", n=2)
    assert found[["user_id", "source", "reason"]].values.tolist() == [
        ["heavy", "content", "d"],
        ["lone", "content", "d"],
    ]
