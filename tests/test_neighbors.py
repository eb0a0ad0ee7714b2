"""Lists and ratings under each similarity, neighbourhood and aggregation, against tests/knn_reference.py."""

import numpy as np
import pandas as pd
import pytest

from sqlrec.errors import SqlrecError
from sqlrec.pipeline import parts
from tests import knn_reference as reference
from tests.helpers import events

AGGREGATIONS = ["sum", "max", *reference.MEANS]
NEIGHBORHOODS = [{"k": 3}, {"neighborhood": "threshold", "threshold": 0.01}, {"k": 8, "threshold": -1}]


def assert_lists(rec, model, ratings, wanted):
    stored = rec.query(f"select * from all_recommendations where source = '{model}' order by user_id, rank")
    wanted = np.where(np.isnan(ratings), wanted, np.nan)
    assert np.isfinite(wanted).any()
    np.testing.assert_allclose(
        reference.as_matrix(stored, "score", ratings.shape), wanted, rtol=1e-6, atol=1e-7
    )
    user = stored.user_id[0]
    live = rec.recommend(user, model=model).query("source == @model")
    assert list(live.item_id) == list(stored[stored.user_id == user].item_id)
    assert live.reason.notna().all()


def check_lists(rec, seed, by, settings):
    ratings, settings = reference.random_ratings(seed), settings | {"alpha": 0.2}
    rec.build(reference.as_events(ratings), model=f"{by}-knn", settings=settings, n=20)
    known = settings.get("neighborhood") == "known"
    assert_lists(rec, f"{by}-knn", ratings, reference.scores(ratings, by, known=known, **settings))


@pytest.mark.parametrize("turn", range(12))
def test_lists_equal_the_reference(rec, turn):
    """Each aggregation for items and for users, with the measures and neighbourhoods in turn."""
    settings = {"similarity": reference.MEASURES[(turn + 2) % 10], "aggregation": AGGREGATIONS[turn % 6]}
    check_lists(
        rec, turn, ["item", "user"][turn // 6], settings | NEIGHBORHOODS[(turn + 2 * (turn // 6)) % 3]
    )


@pytest.mark.parametrize("by", ["item", "user"])
def test_lists_from_known_neighbours_are_the_highest_predictions(rec, by):
    settings = {"similarity": "cosine", "aggregation": "weighted-mean", "neighborhood": "known", "k": 2}
    check_lists(rec, 3, by, settings)
    lists = rec.query(f"select user_id, item_id, score from recommendations where source = '{by}-knn'")
    np.testing.assert_allclose(rec.predict(pairs=lists[["user_id", "item_id"]]).prediction, lists.score)


@pytest.mark.parametrize("by", ["item", "user"])
def test_work_in_parts_gives_the_same(rec, by, monkeypatch):
    monkeypatch.setattr(parts, "TERMS_PER_PART", 100)
    settings = {"similarity": "pearson", "center": "item", "aggregation": "mean-centered", "k": 4}
    check_lists(rec, 1, by, settings)
    assert_predictions(rec, reference.random_ratings(1), by, settings | {"known": True})


def assert_predictions(rec, ratings, by, settings, model=None):
    everything = reference.as_events(np.ones(ratings.shape))[["user_id", "item_id"]]
    found = rec.predict(pairs=everything, model=model)
    wanted = reference.scores(ratings, by, predicting=True, **settings)
    assert list(found.source == "baseline") == list(np.isnan(wanted).ravel())
    wanted = np.where(np.isnan(wanted), reference.expected_ratings(ratings, "baseline"), wanted).clip(1, 5)
    np.testing.assert_allclose(found.prediction, wanted.ravel(), rtol=1e-6)
    return found


def check_predictions(rec, seed, by, settings):
    ratings, settings = reference.random_ratings(seed), settings | {"alpha": 0.2}
    rec.build(reference.as_events(ratings), model=f"{by}-knn", settings=settings)
    assert_predictions(rec, ratings, by, settings | {"known": "neighborhood" not in settings})


@pytest.mark.parametrize(
    ("by", "similarity", "aggregation", "more"),
    [
        ("item", "confidence", "mean", {"k": 2}),
        ("item", "cosine", "weighted-mean", {"k": 2, "neighborhood": "top-k"}),
        ("user", "asymmetric-cosine", "mean", {"k": 3, "neighborhood": "top-k"}),
        ("user", "pearson", "baseline", {"threshold": -0.5, "neighborhood": "threshold", "damping": 0.5}),
    ],
)
def test_predictions_equal_the_reference(rec, by, similarity, aggregation, more):
    check_predictions(rec, 5, by, {"similarity": similarity, "aggregation": aggregation} | more)


@pytest.mark.parametrize("by", ["item", "user"])
def test_a_plain_build_predicts_with_the_rating_defaults(rec, by):
    ratings = reference.random_ratings(2)
    rec.build(reference.as_events(ratings), model=f"{by}-knn")
    defaults = {
        "similarity": "pearson-baseline",
        "aggregation": "baseline",
        "k": 40,
        "damping": 0.3,
        "known": True,
    }
    found = assert_predictions(rec, ratings, by, defaults).query("source != 'baseline'").iloc[7]
    assert rec.predict(found.user_id, found.item_id).prediction[0] == pytest.approx(found.prediction)


def test_item_knn_predicts_for_a_default_model_that_cannot(rec):
    rows = reference.as_events(reference.random_ratings(2))
    rec.build(rows, model=["popular", "item-knn"])
    found = rec.predict(pairs=rows)
    assert "item-knn" in set(found.source)
    pd.testing.assert_frame_equal(found, rec.predict(pairs=rows, model="item-knn"))


def test_predict_keeps_the_files_order_and_answers_for_strangers(cli, tmp_path):
    events("u1:a=5,b=4 u2:a=3,b=2 u3:a=1").to_csv("ratings.csv", index=False)
    cli(
        "build",
        "ratings.csv",
        "--model",
        "item-knn",
        "--set",
        "similarity=cosine",
        "--set",
        "aggregation=mean",
    )
    (tmp_path / "pairs.csv").write_text("movieId,userId\nb,u3\nnew,nobody\nb,u3\na,u1\n")
    rows = cli("predict", "--pairs", "pairs.csv", "--format", "json").rows
    assert [tuple(row.values()) for row in rows] == [
        ("u3", "b", 1, "item-knn"),
        ("nobody", "new", 3, "baseline"),
        ("u3", "b", 1, "item-knn"),
        ("u1", "a", 4, "item-knn"),
    ]
    alone = cli("predict", "--user", "nobody", "--item", "new", "--format", "json").rows
    assert alone == rows[1:2]
    assert "--user and --item" in cli("predict", "--user", "u1", ok=False).err


def test_ratings_since_the_build_count(rec):
    settings = {"similarity": "cosine", "aggregation": "weighted-mean"}
    rec.build(events("u1:a=5,b=4 u2:a=1,b=2"), model="item-knn", settings=settings)
    rec.load(events("v1:a=2 v2:a=4"))
    assert list(rec.predict(pairs=events("v1:b v2:b")).prediction) == pytest.approx([2, 4])
    assert rec.predict("v2", "b").prediction[0] == pytest.approx(4)


def test_predict_says_why_it_cannot(rec):
    rec.build(events("u1:a,b u2:a"), model="item-knn")
    with pytest.raises(SqlrecError, match="no ratings"):
        rec.predict("u2", "b")
    rec.build(events("u1:a=1,b=2 u2:a=3"), replace=True, model="item-knn", settings={"aggregation": "sum"})
    with pytest.raises(SqlrecError, match="not on the rating scale"):
        rec.predict("u2", "b")


def test_a_cart_and_a_new_user_find_neighbours(rec):
    rec.build(events("u1:a,b u2:c,d u3:c,d,e"), model="user-knn")
    rec.load(events("new:a"))
    for found in (rec.recommend("new", n=1), rec.recommend(item="a", n=1)):
        assert found[["item_id", "score", "source"]].values.tolist() == [
            ["b", pytest.approx(0.5**0.5), "user-knn"]
        ]
    assert rec.similar(user="u2")[["similar_id", "together"]].values.tolist() == [["u3", 2]]


def test_counts_stand_in_for_ratings(rec):
    plays = pd.DataFrame(
        {"user": ["u1", "u2", "u2", "u3", "u3"], "item": list("aabab"), "plays": [1, 1, 2, 1, 6]}
    )
    settings = {"weighting": "count", "similarity": "confidence", "aggregation": "weighted-mean"}
    rec.build(plays, model="user-knn", settings=settings)
    assert rec.recommend("u1").score[0] == pytest.approx(4)


@pytest.mark.parametrize(
    ("model", "settings", "reason"),
    [
        ("item-knn", {"neighborhood": "community"}, "set of users"),
        ("user-knn", {"similarity": "equal"}, "cannot choose neighbours"),
        ("user-knn", {"similarity": "link"}, "neighborhood=follows"),
        ("social", {"aggregation": "max"}, "same score"),
        ("social", {"threshold": 0.2}, "measures nothing"),
        ("social", {}, 'as_="follows"'),
        ("item-knn", {"neighborhood": "threshold"}, "least similarity"),
        ("item-knn", {"neighborhood": "threshold", "threshold": 0.1, "k": 5}, "has no k"),
        ("item-knn", {"neighborhood": "known", "aggregation": "sum"}, "one of the means"),
        ("item-knn", {"aggregation": "mean", "damping": 1}, "mean-centered or baseline"),
        ("item-knn", {"similarity": "pearson"}, "no ratings"),
        ("user-knn", {"aggregation": "weighted-mean"}, "no ratings"),
    ],
)
def test_a_senseless_combination_is_refused(rec, model, settings, reason):
    with pytest.raises(SqlrecError, match=reason):
        rec.build(events("u1:a,b u2:a"), model=model, settings=settings)


@pytest.mark.peers
@pytest.mark.parametrize("by", ["item", "user"])
@pytest.mark.parametrize(
    ("aggregation", "algorithm"),
    [("weighted-mean", "KNNBasic"), ("mean-centered", "KNNWithMeans"), ("baseline", "KNNBaseline")],
)
def test_predictions_equal_surprises(rec, by, aggregation, algorithm):
    import surprise

    ratings = reference.random_ratings(3, users=60, items=40)
    known = reference.as_events(ratings)
    unknown = reference.as_events(np.where(np.isnan(ratings), 0, np.nan))[["user_id", "item_id"]]
    options = {"name": "pearson_baseline", "user_based": by == "user"}
    peer = getattr(surprise, algorithm)(k=5, sim_options=options, verbose=False)
    peer.fit(surprise.Dataset.load_from_df(known, surprise.Reader(rating_scale=(1, 5))).build_full_trainset())
    theirs = [peer.predict(*pair) for pair in unknown.values]
    rec.build(known, model=f"{by}-knn", settings={"aggregation": aggregation, "k": 5})
    ours = rec.predict(pairs=unknown)
    has_neighbors = np.array([bool(each.details.get("actual_k")) for each in theirs])
    assert list(ours.source != "baseline") == list(has_neighbors)
    assert list(ours.prediction[has_neighbors]) == pytest.approx(
        np.array([each.est for each in theirs])[has_neighbors]
    )
