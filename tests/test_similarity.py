import numpy as np
import pandas as pd
import pytest

from tests import knn_reference as reference
from tests.helpers import events


def neighbors(rec, by="item"):
    rows = rec.query(f"select * from similar_{by}s order by {by}_id, rank")
    return {node: list(zip(own.similar_id, own.score, strict=True)) for node, own in rows.groupby(f"{by}_id")}


def assert_same(found, ids, scores, sizes, k, threshold=None):
    """`scores` has a row for each of the first ids."""
    for node, row in enumerate(scores):
        wanted = reference.best(row, [n for n in np.flatnonzero(row) if n != node], sizes, k, threshold)
        own = found.get(ids[node], [])
        assert [similar for similar, _ in own] == [ids[n] for n in wanted]
        assert [score for _, score in own] == pytest.approx(row[wanted], rel=1e-6)


@pytest.mark.parametrize("by", ["item", "user"])
@pytest.mark.parametrize(("seed", "similarity"), list(enumerate(reference.MEASURES)))
def test_each_measure_equals_the_reference(rec, by, seed, similarity):
    ratings = reference.random_ratings(seed)
    settings = {"similarity": similarity, "alpha": 0.2, "min_count": 2, "shrink": 1.5, "locality": 3}
    rec.build(reference.as_events(ratings), model=f"{by}-knn", settings=settings | {"k": 4})
    likes = np.where(ratings >= 3, ratings, np.nan)
    scores = reference.similarities(ratings if "pearson" in similarity else likes, by, **settings)
    ids = [reference.name(by[0], number) for number in range(len(scores))]
    sizes = (~np.isnan(likes if by == "item" else ratings)).sum(axis=int(by == "user"))
    assert_same(neighbors(rec, by), ids, scores if by == "item" else scores.T, sizes, 4)


@pytest.fixture(scope="module")
def lastfm(shared):
    plays = pd.read_csv(shared / "lastfm/user_artists.dat", sep="\t", dtype=str)
    (users, user_ids), (items, item_ids) = (
        pd.factorize(plays[name], sort=True) for name in ("userID", "artistID")
    )
    matrix = np.full((len(user_ids), len(item_ids)), np.nan, np.float64)
    matrix[users, items] = 1
    return matrix, item_ids


@pytest.mark.real_data
@pytest.mark.xdist_group("lastfm")
@pytest.mark.parametrize("similarity", reference.COUNTED)
def test_each_measure_equals_the_reference_on_lastfm(rec, shared, lastfm, similarity):
    matrix, ids = lastfm
    settings = {"similarity": similarity, "alpha": 0.15, "min_count": 2, "shrink": 5, "locality": 2}
    rec.build(shared / "lastfm/user_artists.dat", model="item-knn", settings=settings | {"k": 20})
    scores = reference.similarities(matrix, "item", sources=slice(100), **settings)
    assert_same(neighbors(rec), ids, scores, np.nansum(matrix, axis=0), 20)


def test_repeated_events_count_once(rec):
    rec.build(events("u1:a,a,a,b u2:a"), model="item-knn")
    rows = rec.query("select * from similar_items order by item_id")
    assert list(rows.confidence) == [0.5, 1]
    shown = rows.loc[0, ["together", "support", "jaccard", "cosine", "lift", "score"]]
    assert list(shown) == pytest.approx([1, 0.5, 0.5, 0.7071, 1, 0.7071], abs=1e-4)


def test_cosine_on_ratings_divides_by_the_whole_norms(rec):
    rec.build(events("u1:a=1,b=5 u2:a=3 u3:b=1"), model="item-knn", settings={"weighting": "rating"})
    assert neighbors(rec)["a"] == [("b", pytest.approx(0.3101, abs=1e-4))]


def test_pearson_takes_off_each_users_mean(rec):
    rec.build(events("u1:a=4,b=5,c=1 u2:a=4,b=3,c=1"), model="item-knn", settings={"similarity": "pearson"})
    assert neighbors(rec)["a"] == [("b", pytest.approx(0.614, abs=1e-3))]


def test_no_variance_gives_no_neighbour(rec):
    flat = events("u1:a=0.1,b=0.1,c=0.1 u2:a=3.3,b=3.3,c=3.3 u3:a=0.7,b=0.7")
    rec.build(flat, model="item-knn", settings={"similarity": "pearson", "threshold": -1})
    assert neighbors(rec) == {}
    assert np.isfinite(rec.predict("u3", "c").prediction).all()


def test_a_dislike_co_occurs_but_is_no_reason(rec):
    rec.build(events("u1:a=1 u2:a=5,b=5"), model="item-knn")
    assert [similar for similar, _ in neighbors(rec)["a"]] == ["b"]
    assert rec.recommend("u1")[["item_id", "source"]].values.tolist() == [["b", "popular"]]


def test_what_everyone_buys_is_not_the_nearest(rec):
    baskets = "u0:bag,pasta,pesto u1:bag,pasta,pesto u2:bag,pasta " + " ".join(f"v{n}:bag" for n in range(7))
    rec.build(events(baskets), model="item-knn")
    assert list(rec.similar("pasta").similar_id) == ["pesto", "bag"]


@pytest.mark.parametrize("neighborhood", ["top-k", "threshold"])
def test_a_threshold_is_inclusive(rec, neighborhood):
    # cosine(a, b) = 1 / (sqrt(2) * sqrt(2)), which is under 0.5 in binary, and cosine(a, c) = 0.41.
    settings = {"threshold": 0.5, "neighborhood": neighborhood}
    rec.build(events("u1:a,b u2:a,c u3:b u4:c u5:c"), model="item-knn", settings=settings)
    assert neighbors(rec)["a"] == [("b", pytest.approx(0.5))]
