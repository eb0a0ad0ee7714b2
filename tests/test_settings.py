"""Which settings hold: those given now, those stored, those in sqlrec.toml, and the defaults."""

import json
from pathlib import Path

import duckdb
import numpy as np
import pytest

import sqlrec
from sqlrec import SqlrecError
from tests.helpers import events, random_events

SHOP = events("u1:a,b u2:a,b,c u3:c,d")


def used(runs):
    return json.loads(runs.settings[0])


def test_numbers_from_numpy_are_stored_and_swept(rec):
    rec.build(random_events(0), model="item-knn", settings={"k": np.int64(5)}, n=np.int64(2))
    again = used(rec.build())
    assert (again["k"], again["n"]) == (5, 2)
    assert set(rec.evaluate(settings={"k": np.array([2, 3])}).variant.dropna()) == {"k=2", "k=3"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n": 2.5}, "whole number"),
        ({"n": "2"}, "whole number"),
        ({"settings": {"model": "item-knn"}}, "Unknown setting"),
        ({"settings": {"max_history": float("inf")}}, "whole number"),
        ({"model": "popular", "drop": "popular"}, "both `model` and `drop`"),
        ({"drop": "popular", "n": 3}, "name the `model`"),
    ],
)
def test_options_that_cannot_be_obeyed_are_refused(rec, options, message):
    rec.build(SHOP, model="popular")
    with pytest.raises(SqlrecError, match=message):
        rec.build(**options)


def test_an_edit_of_the_file_replaces_an_older_set():
    def build(k, **options):
        Path("sqlrec.toml").write_text(f"[models.item-knn]\nk = {k}")
        with sqlrec.connect() as rec:
            found = used(rec.build(SHOP, model="item-knn", **options))
        return found["k"], found["min_count"]

    assert build(20, settings={"k": 5, "min_count": 2}) == (5, 2)
    assert build(20) == (5, 2)
    assert build(30) == (30, 2)


def test_a_set_that_lapses_is_named(rec, caplog):
    rec.build(random_events(0), model="item-knn", settings={"similarity": "jaccard"})
    for command in (rec.evaluate, rec.build):
        caplog.clear()
        command(settings={"k": 5})
        assert "built with: --set similarity=jaccard" in caplog.text


def test_mining_obeys_stored_event_settings_where_there_is_no_file():
    Path("other.toml").write_text('[events]\ndeletes_user = ["leave"]')
    with sqlrec.connect(config="other.toml") as rec:
        rec.build(events("u1:b,x u2:a").assign(event=["view", "leave", "view"]), model="popular")
    with sqlrec.connect() as rec:
        assert [list(items) for items in rec.itemsets(min_count=1)["items"]] == [["a"]]


def test_the_settings_of_popular_do_not_decide_what_is_a_hit(rec):
    rec.build(events("u:a v:a,b").assign(event="like"), model="popular", settings={"event_types": "like"})
    test = events("u:b,c").assign(event=["like", "view"])
    assert list(rec.evaluate("item-knn", test=test).recall) == [0.5, 0.5]


def test_a_test_file_with_no_users_is_named(rec):
    Path("baskets.csv").write_text("a,b\nb,c\n")
    rec.load("baskets.csv", layout="baskets")
    with pytest.raises(SqlrecError, match=r"No event in baskets\.csv has a user"):
        rec.evaluate("popular", test="baskets.csv", layout="baskets")


@pytest.mark.parametrize(
    ("ratings", "threshold"),
    [
        ([4, 5], 3),
        ([0.5, 5], 2.75),
        ([0, 1], 0.5),
        ([-10, 10], 0),
        ([1, 5] * 100 + [99, -99], 3),
        ([1] * 200 + [0], 0.5),
    ],
)
def test_the_default_like_threshold_is_the_middle_of_the_scale(rec, caplog, ratings, threshold):
    caplog.set_level("INFO")
    rec.build(events(" ".join(f"u{n}:a={rating}" for n, rating in enumerate(ratings))), model="popular")
    assert f"A rating below {threshold} is" in caplog.text


def test_nan_in_a_source_table_is_no_value():
    connection = duckdb.connect()
    connection.execute(
        "create table log as from (values (1, 'a', 5, 1), (2, 'a', 'nan'::double, 'nan'::double),"
        " (2, 'b', 4, 1), (3, 'c', 'inf'::double, 1)) as log(user_id, item_id, rating, quantity)"
    )
    with sqlrec.connect(connection, source="log") as rec:
        rec.build(model="item-knn", settings={"weighting": "count"})
        first = rec.recommend(1).iloc[0]
    assert (first.item_id, first.score) == ("b", pytest.approx(0.5**0.5))


def test_an_empty_query_and_a_read_only_build_are_explained():
    with sqlrec.connect() as rec:
        rec.load(SHOP)
    with sqlrec.connect(read_only=True) as rec:
        with pytest.raises(SqlrecError, match="query is empty"):
            rec.query(" ;")
        with pytest.raises(SqlrecError, match="without read_only"):
            rec.build(model="popular")


def test_a_key_that_is_set_twice_loses_no_value(cli):
    random_events(0).to_csv("events.csv", index=False)
    cli("load", "events.csv")
    twice = ("--model", "item-knn", "--set", "k=2", "--set", "k=3")
    assert {row["variant"] for row in cli("evaluate", *twice, "--format", "json").rows} == {
        None,
        "k=2",
        "k=3",
    }
    assert '"2,3"' in cli("build", *twice, ok=False).err


def test_dropping_what_is_served_is_refused_before_anything_is_loaded(rec):
    rec.build(SHOP, model="popular")
    with pytest.raises(SqlrecError, match="is being served"):
        rec.build(events("u9:z"), model="item-knn", drop="popular")
    assert len(rec.query("select * from events")) == len(SHOP)
