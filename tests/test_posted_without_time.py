"""An event that is posted with no time, and later exported with the site's own, counts once."""

from datetime import UTC, datetime, timedelta

import duckdb
import pandas as pd
import pytest

import sqlrec
from tests.helpers import events
from tests.server_helpers import DB, serving
from tests.servers import postgres  # noqa: F401

OLD = events("ann:tea bob:tea,jam cat:egg")
JAM = {"user_id": "ann", "item_id": "jam"}
COUNTS = "select item_id, count(*) from events where user_id = 'ann' group by 1 order by 1"


def ago(**span):
    return datetime.now(UTC).replace(tzinfo=None, microsecond=0) - timedelta(**span)


def post(old, *posted):
    with sqlrec.connect(DB) as rec:
        rec.build(old, model="popular")
    with serving() as client:
        client.tell(*posted)


@pytest.mark.parametrize(
    "timestamp",
    [
        ago(seconds=2),
        pytest.param(ago(hours=-9), marks=pytest.mark.slow),
        pytest.param(ago().date(), marks=pytest.mark.slow),
        pytest.param(None, marks=pytest.mark.slow),
    ],
    ids=["the site's clock", "another zone", "a date", "no times"],
)
def test_each_exported_row_stands_for_one_posted_event(timestamp):
    def export(text, timestamp=timestamp):
        return events(text).assign(timestamp=str(timestamp)) if timestamp else events(text)

    post(export("ann:tea bob:tea,jam", timestamp and ago(minutes=5)), JAM, JAM, JAM | {"item_id": "tea"})
    with sqlrec.connect(DB) as rec:
        # Her first tea was loaded before she had the second.
        expected = [["jam", 2], ["tea", 2]]
        for text in ("ann:jam cat:egg", "dan:egg", "ann:jam,jam cat:egg"):
            rec.load(export(text))
            assert rec.query(COUNTS).values.tolist() == expected
        for load_id in rec.query(
            "select load_id from loads where load_id > 1 and source <> 'sqlrec serve'"
        ).load_id:
            rec.unload(load_id)
        assert rec.query(COUNTS).values.tolist() == expected


@pytest.mark.slow
def test_a_row_of_another_day_type_rating_or_order_is_another_event():
    usual = {"timestamp": str(ago(seconds=2)), "event": "buy", "rating": 5, "basket_id": "a"}
    changes = [{"timestamp": str(ago(days=2))}, {"event": "view"}, {"rating": 1}, {"basket_id": "b"}]
    posted = JAM | {name: value for name, value in usual.items() if name != "timestamp"}
    post(OLD.assign(**usual), posted, posted | {"item_id": "egg", "timestamp": str(ago(minutes=1))})
    with sqlrec.connect(DB) as rec:
        others = [JAM | usual | change for change in [*changes, {"item_id": "egg"}]]
        rec.load(pd.DataFrame(others)[[*OLD, *usual]])
        assert rec.query(COUNTS).values.tolist() == [["egg", 2], ["jam", 5], ["tea", 1]]


def check_source(connect, db, write):
    def scores(client):
        return [item["score"] for item in client.ask("recommend", user="ann")["items"]]

    write("create table orders (user_id text, item_id text, timestamp timestamp)")
    write("insert into orders values ('bob', 'tea', '2026-01-01'), ('bob', 'jam', '2026-01-01')")
    with connect() as rec:
        rec.build(model="item-knn", settings={"weighting": "count"})
    with serving(db) as client:
        client.tell(JAM)
    write(f"insert into orders values ('ann', 'jam', '{ago(seconds=2)}')")
    with serving(db) as client:
        assert scores(client) == [1]
        client.tell({"user_id": "ann", "item_id": "egg"}, {"user_id": "cat", "item_id": "jam"})
    with connect() as rec:
        assert rec.build().events.item() == 5
    with serving(db) as client:
        # What is only ever posted counts each time.
        once = client.ask("recommend", user="cat")["items"][0]["score"]
        client.tell({"user_id": "cat", "item_id": "jam"})
        assert client.ask("recommend", user="cat")["items"][0]["score"] == pytest.approx(2 * once)


@pytest.mark.slow
def test_a_row_of_a_source_table_stands_for_a_posted_event():
    def write(statement):
        with duckdb.connect(DB) as connection:
            connection.execute(statement)

    check_source(lambda: sqlrec.connect(DB, source="orders"), DB, write)


@pytest.mark.postgres
def test_so_it_does_on_postgresql(postgres):  # noqa: F811
    check_source(lambda: postgres.connect(source="orders"), postgres.url, postgres.sql)


@pytest.mark.slow
@pytest.mark.parametrize("time", [{}, {"timestamp": str(ago(seconds=2))}], ids=["no time", "a time"])
def test_a_run_that_is_fitted_again_keeps_the_posted_events_that_were_exported_after_it(time):
    def export(text, timestamp):
        return events(text).assign(timestamp=timestamp, basket_id=lambda rows: rows.user_id + timestamp)

    def scored():
        lists = "select user_id, item_id, score from all_recommendations where source = 'item-knn'"
        return rec.query(f"{lists} order by all").values.tolist()

    def in_both():
        pair = "model = 'item-knn' and item_id = 'tea' and similar_id = 'jam'"
        return rec.query(f"from all_similar_items where {pair}").together.item()

    now = time.get("timestamp", str(ago(seconds=2)))
    post(
        export("ann:tea bob:tea,jam cat:egg dan:tea eve:tea gus:jam,fig", str(ago(days=2))),
        *(JAM | time | {"user_id": user} for user in ("ann", "dan", "eve")),
    )
    with sqlrec.connect(DB) as rec:
        rec.build(export("eve:jam", now), model="item-knn", settings={"weighting": "count"})
        before = scored()
        rec.build(export("ann:jam dan:jam fay:tea,jam", now))
        rec.forget("cat")
        rec.rollback(to=2)
        assert (scored(), in_both()) == (before, 4)
        rec.forget("dan")
        assert in_both() == 3
