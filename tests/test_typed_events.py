"""The [events] settings. Under `popular`, an item's score is the sum of its users' weights."""

import io
from pathlib import Path

import pandas as pd
import pytest

import sqlrec
from sqlrec.errors import SqlrecError
from tests.helpers import events


def log(text, columns="user item event day"):
    rows = pd.read_csv(io.StringIO(text.replace("/", "\n")), sep=r"\s+", names=columns.split())
    if "day" in rows:
        rows["timestamp"] = pd.Timestamp("2026-01-01") + pd.to_timedelta(rows.pop("day"), unit="D")
    return rows


def weights(rec, rows, **settings):
    rec.build(rows, model="popular", settings=settings)
    return dict(rec.recommend("stranger").query("score > 0")[["item_id", "score"]].values)


def test_the_strongest_type_stands_and_unlisted_ones_are_named(rec, caplog):
    rows = log("u1 a view 0 / u1 a Purchase 1 / u1 b view 0 / u1 b view 1 / u1 c share 0 / u1 d scroll 0")
    found = weights(rec, rows, event_weights={"purchase": 5, "view": 0.5, "scroll": 0})
    assert found == {"a": 5, "b": 0.5, "c": 1}
    assert "so they weigh 1: share" in caplog.text


@pytest.mark.parametrize(
    ("weighting", "weight"), [("presence", 1), ("count", 15), ("sqrt", 15**0.5), ("log", 4)]
)
def test_counts_are_damped(rec, weighting, weight):
    rows = log("u1 a 10 / u1 a 5", "user item plays")
    assert weights(rec, rows, weighting=weighting) == {"a": pytest.approx(weight)}


def test_returns_are_netted(rec):
    rows = log("u1 a 12 / u1 a -2 / u1 b 2 / u1 b -2 / u1 c -1", "user item quantity")
    assert weights(rec, rows, weighting="count") == {"a": 10}
    assert len(rec.query("from events")) == 5


def test_the_latest_of_a_type_and_its_cancellation_stands(rec):
    rows = log(
        "u1 a fav 0 / u1 a unfav 1 / u1 b fav 0 / u1 b unfav 1 / u1 b fav 2 / "
        "u1 c view 0 / u1 c fav 0 / u1 c unfav 1 / u1 d unfav 0 / u2 a fav 0"
    )
    assert weights(rec, rows, cancels={"unfav": "fav"}, event_weights={"fav": 3}) == {"a": 3, "b": 3, "c": 1}


def test_a_deleted_profile_starts_afresh(rec):
    rows = log("u1 a view 0 / u1 none quit 1 / u1 b view 2 / u2 c view 0")
    assert weights(rec, rows, deletes_user=["quit"]) == {"b": 1, "c": 1}


def test_a_withdrawn_item_is_history_but_in_no_list(rec):
    rows = log("u1 a view 0 / u1 b view 0 / u2 a view 0 / u3 b view 0 / admin a pull 1")
    rec.build(rows, model="item-knn", settings={"withdraws_item": ["pull"]})
    assert rec.query("select user_id, item_id, source from recommendations").values.tolist() == [
        ["u2", "b", "item-knn"]
    ]
    assert rec.similar("b").empty


def test_only_the_named_types_teach(rec):
    assert weights(rec, log("u1 a view 0 / u1 b buy 0"), event_types=["buy"]) == {"b": 1}


def test_what_is_outside_the_window_teaches_nothing_but_is_still_seen(rec):
    assert weights(rec, log("u1 a view 0 / u2 a view 10 / u2 b view 3 / u3 c view 2"), window_days=7) == {
        "a": 1,
        "b": 1,
    }
    assert list(rec.recommend("u1").item_id) == ["b"]


def test_a_weight_halves_with_each_half_life(rec):
    rows = log("u1 a view 20 / u1 b view 10 / u1 c view 0 / u1 d view 40000")
    assert weights(rec, rows, half_life_days=10) == {"a": 1, "b": 0.5, "c": 0.25, "d": 1}


def test_the_latest_rating_stands_and_equal_times_are_averaged(rec):
    rows = log("u1 a 5 0 / u1 a 2 1 / u1 b 4 1 / u1 b 5 1 / u1 b 1 0", "user item rating day")
    assert weights(rec, rows, weighting="rating", like_threshold=1) == {"a": 2, "b": 4.5}


def test_ratings_with_no_times_are_averaged(rec):
    assert weights(rec, events("u1:a=2,a=5"), weighting="rating") == {"a": 3.5}


@pytest.mark.parametrize(("settings", "source"), [({}, "popular"), ({"like_threshold": 2}, "item-knn")])
def test_like_threshold_decides_what_is_a_reason(rec, settings, source):
    rec.build(events("u1:a=2 u2:a=5,b=5 u3:a=1"), model="item-knn", settings=settings)
    assert list(rec.recommend("u1").source) == [source]


def test_a_negative_weight_is_a_dislike(rec):
    rows = log("u1 a hide 0 / u2 a view 0 / u2 b view 0")
    rec.build(rows, model="item-knn", settings={"event_weights": {"hide": -1, "view": 1}})
    assert rec.recommend("u1")[["item_id", "source"]].values.tolist() == [["b", "popular"]]


@pytest.mark.parametrize("model", ["item-knn", "user-knn"])
def test_sqlrec_toml_applies_to_every_model_and_to_later_events(model):
    Path("sqlrec.toml").write_text('[events]\ncancels = { unfav = "fav" }\n')
    with sqlrec.connect(":memory:") as rec:
        rec.build(log("u1 a fav 0 / u2 a fav 0 / u2 b fav 0"), model=model)
        assert list(rec.recommend("u1").source) == [model]
        rec.load(log("u1 a unfav 1"))
        assert list(rec.recommend("u1").source) == ["popular", "popular"]


def test_a_setting_names_the_column_that_it_needs(rec):
    with pytest.raises(SqlrecError, match="`time_column`"):
        weights(rec, events("u1:a"), half_life_days=3)
