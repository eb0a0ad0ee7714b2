import itertools

import numpy as np
import pandas as pd
import pytest

from tests import knn_reference as reference
from tests.helpers import events
from tests.test_neighbors import assert_lists, assert_predictions


def follows(text):
    return events(text).rename(columns={"item_id": "followed_id", "rating": "weight"})


def clique(*users):
    return " ".join(f"{a}:{b}" for a, b in itertools.combinations(users, 2))


TWO_CLIQUES = f"{clique('a1', 'a2', 'a3', 'a4', 'a5')} {clique('b1', 'b2', 'b3', 'b4')} a1:b1"


def people_of(rec, links, settings):
    """[user, other]: who may be a neighbour. Communities are taken as found: other tests check those."""
    if settings.get("neighborhood") == "community":
        labels = rec.query("select community from communities order by user_id").community.to_numpy()
        return 1.0 * (labels[:, None] == labels)
    kind = settings.get("links")
    links = links * (links.T > 0) if kind == "mutual" else np.maximum(links, links.T) if kind else links
    paths = (links[:, :, None] * links[None]).max(axis=1)
    return np.where(links > 0, links, paths) if settings.get("hops") == 2 else links


def check_social(rec, seed, settings):
    ratings, random = reference.random_ratings(seed), np.random.default_rng(seed)
    links = (random.random((16, 16)) < 0.25) * random.integers(1, 4, (16, 16)) * (1 - np.eye(16))
    table = reference.as_events(np.where(links, links, np.nan)).set_axis(
        ["user", "followed_id", "weight"], axis=1
    )
    rec.load(table.assign(followed_id=table.followed_id.str.replace("i", "u")), "follows")
    rec.build(reference.as_events(ratings), model="social", settings=settings, n=20)
    settings = settings | {"people": people_of(rec, links, settings)}
    assert_lists(rec, "social", ratings, reference.scores(ratings, "user", **settings))
    if settings["aggregation"] in reference.MEANS:
        assert_predictions(rec, ratings, "user", settings)


@pytest.mark.parametrize(
    ("similarity", "aggregation", "more"),
    [
        ("equal", "sum", {}),
        ("equal", "mean", {"links": "mutual", "hops": 2}),
        ("link", "max", {"hops": 2}),
        ("jaccard", "sum", {"links": "undirected", "k": 3}),
        ("pearson", "mean-centered", {"hops": 2}),
        ("equal", "sum", {"neighborhood": "community"}),
        (
            "cosine",
            "sum",
            {"neighborhood": "community", "k": 2, "community_graph": "projected", "graph_k": 3},
        ),
    ],
)
def test_lists_and_ratings_equal_the_reference(rec, similarity, aggregation, more):
    check_social(rec, 4, {"similarity": similarity, "aggregation": aggregation} | more)


@pytest.mark.parametrize("similarity", ["equal", "cosine"])
def test_friends_are_enough_for_a_list(rec, similarity):
    rec.load(follows("quiet:u1,u2"), "follows")
    rec.build(events("u1:a,b u2:b u3:c u4:c u5:c"), model="social", settings={"similarity": similarity})
    rec.load(follows("later:u1,u2"), "follows")
    stored = rec.query("from recommendations where user_id = 'quiet' order by rank")
    for found in (stored, rec.recommend("later")):
        assert found[["item_id", "score", "source"]].values.tolist()[:2] == [
            ["b", 2, "social"],
            ["a", 1, "social"],
        ]
    assert set(rec.recommend(item="a").source) == {"popular"}


def test_an_unfollow_counts_at_once(rec):
    log = follows("u1:u2,u3 u1:u2").assign(
        event=["follow", "follow", "unfollow"], timestamp=["2026-01-01"] * 2 + ["2026-01-02"]
    )
    rec.load(log[:2], "follows")
    rec.build(events("u1:x u2:a u3:b"), model="social")
    rec.load(log[2:], "follows")
    assert list(rec.recommend("u1").query("source == 'social'").item_id) == ["b"]


def test_louvain_finds_the_cliques_and_reports_modularity(rec, caplog):
    rec.load(follows(TWO_CLIQUES), "follows")
    with caplog.at_level("INFO", "sqlrec"):
        rec.build(events("a1:x a2:y b1:z b2:z"), model="social", settings={"neighborhood": "community"})
    assert list(rec.query("from communities order by user_id").community) == [1] * 5 + [2] * 4
    # 17 edges: 10 and 6 are inside, and the degrees add up to 21 and 13.
    assert f"modularity {16 / 17 - (21 / 34) ** 2 - (13 / 34) ** 2:.4f}" in caplog.text
    assert list(rec.recommend("a5").query("source == 'social'").item_id) == ["x", "y"]


def test_louvain_does_not_depend_on_the_order_of_rows(rec):
    rows = reference.as_events(reference.random_ratings(0, users=90, items=60))
    found = []
    for each in (rows, rows[::-1]):
        rec.build(each, replace=True, model="user-knn", settings={"neighborhood": "community", "graph_k": 5})
        found.append(rec.query("from communities order by user_id"))
    assert found[0].community.nunique() > 2
    pd.testing.assert_frame_equal(*found)


def test_a_local_community_stops_at_the_bridge(rec):
    rec.load(follows(f"{TWO_CLIQUES} {clique(*'cdefgh')} b2:c"), "follows")
    settings = {"neighborhood": "local-community", "local_size": 6}
    rec.build(events("a2:x b3:y c:z"), model="social", settings=settings)
    members = rec.query("from similar_users").groupby("user_id").similar_id.agg(set)
    assert members["a1"] == {"a2", "a3", "a4", "a5"}
    assert members["h"] == set("cdefg")
    assert list(rec.recommend("a1").query("source == 'social'").item_id) == ["x"]
