"""The templates that only user-knn, social and predict use, on PostgreSQL."""

import pandas as pd
import pytest

import sqlrec
from tests import knn_reference as reference
from tests.servers import postgres  # noqa: F401
from tests.test_neighbors import assert_lists, assert_predictions

pytestmark = [pytest.mark.postgres, pytest.mark.xdist_group("postgres")]


@pytest.mark.parametrize("by", ["item", "user"])
def test_means_and_predictions_equal_the_reference(postgres, by):  # noqa: F811
    ratings, settings = (
        reference.random_ratings(0),
        {"similarity": "pearson-baseline", "aggregation": "baseline", "k": 4},
    )
    postgres.put("ratings", reference.as_events(ratings))
    with sqlrec.connect(postgres.url, source="ratings") as rec:
        rec.build(model=f"{by}-knn", settings=settings, n=20)
        assert_lists(rec, f"{by}-knn", ratings, reference.scores(ratings, by, **settings))
        found = assert_predictions(rec, ratings, by, settings | {"known": True})
        assert rec.predict("u00", "i01").prediction[0] == pytest.approx(found.prediction[1])


@pytest.mark.parametrize("neighborhood", ["community", "local-community"])
def test_communities_are_those_found_locally(postgres, rec, neighborhood):  # noqa: F811
    rows = reference.as_events(reference.random_ratings(0, users=40, items=30))
    postgres.put("ratings", rows)
    rec.load(rows)
    with sqlrec.connect(postgres.url, source="ratings") as remote:
        found = []
        for each in (remote, rec):
            each.build(
                model="user-knn",
                settings={"neighborhood": neighborhood, "graph_k": 3, "similarity": "jaccard"},
            )
            found.append(
                each.query("select user_id, similar_id, score from similar_users order by user_id, rank")
            )
    assert len(found[0])
    pd.testing.assert_frame_equal(*found)
