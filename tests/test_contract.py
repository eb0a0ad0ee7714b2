"""What every model promises."""

import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sqlrec
from sqlrec.config import read_config
from sqlrec.engines.duckdb import plans
from sqlrec.models import KINDS, model_class
from sqlrec.models.own import installed
from sqlrec.relations import Subquery
from tests import warehouse_helpers
from tests.function_helpers import assert_functions_agree
from tests.helpers import events, speed_of

LISTS = (
    "select user_id, rank, item_id, score, source from all_recommendations where model = '{}' order by all"
)
USERS = ["u1", "u17", "u401"]
EXAMPLES = Path(__file__).parent / "own_models"
#: A user's own models are held to the same promises: those of this file, and those that are installed.
OWN = Path(os.environ.get("SQLREC_OWN_MODELS", EXAMPLES / "sqlrec.toml")).resolve()
MODELS = list(dict.fromkeys([*KINDS, *read_config(OWN).models, *installed.names(), "shared-fans"]))
SLOW = {"pair-counts": [pytest.mark.slow], "shared-fans": [pytest.mark.slow]}
CASES = [
    pytest.param(name, marks=[pytest.mark.xdist_group(name), *SLOW.get(name, speed_of(name))])
    for name in MODELS
]


@pytest.fixture(scope="module", autouse=True)
def example_package():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(EXAMPLES)
        yield


def connect(db, model, **options):
    return sqlrec.connect(db, config=None if model in KINDS else OWN, **options)


@pytest.fixture(scope="module")
def site():
    return warehouse_helpers.site(users=89)


@pytest.fixture(scope="module")
def loaded(site, tmp_path_factory):
    path = tmp_path_factory.mktemp("site") / "site.duckdb"
    with sqlrec.connect(path) as rec:
        for kind, rows in site.items():
            rec.load(rows, kind)
    return path


@pytest.fixture(scope="module", params=CASES)
def built(request, loaded):
    path = shutil.copy(loaded, loaded.with_name(f"{request.param}.duckdb"))
    with connect(path, request.param) as rec:
        rec.build(model=request.param, n=5, sql_only=True)
    return request.param, path


@pytest.fixture
def model(built):
    return built[0]


@pytest.fixture
def rec(built):
    with sqlrec.connect(shutil.copy(built[1], "copy.duckdb")) as recommender:
        yield recommender


def test_lists_are_full_ordered_and_hold_only_new_available_items(rec, model, site):
    lists = rec.query(LISTS.format(model))
    assert set(site["events"].user_id) | {"u401"} <= set(lists.user_id)
    assert set(lists.groupby("user_id")["rank"].agg(tuple)) == {(1, 2, 3, 4, 5)}
    assert not lists.duplicated(["user_id", "item_id"]).any()
    assert lists.merge(site["events"], on=["user_id", "item_id"]).empty
    assert set(lists.item_id) <= set(site["items"].query("available").item_id)
    assert lists.score.abs().lt(float("inf")).all()
    own = lists[lists.source != "popular"] if model != "popular" else lists
    assert not own.empty
    assert own.groupby("user_id").score.is_monotonic_decreasing.all()


def test_recommend_equals_the_stored_list(rec, model):
    lists = rec.query(LISTS.format(model))
    for user in USERS:
        stored, live = lists[lists.user_id == user], rec.recommend(user, where="true")
        assert live.item_id.tolist() == stored.item_id.tolist()
        assert live.source.tolist() == stored.source.tolist()
        assert live.score.tolist() == pytest.approx(stored.score.tolist(), rel=1e-6)


def test_the_sql_functions_give_the_ranks_of_recommend(rec):
    assert_functions_agree(rec, ["u1", "nobody"])


def test_row_order_threads_and_plan_change_no_rank(rec, model, site, monkeypatch):
    monkeypatch.setattr(plans, "TERMS_TO_START_NUMBA", 0)
    monkeypatch.setattr(plans, "TERMS_ONCE_STARTED", 0)
    with connect(":memory:", model, threads=1) as other:
        for kind, rows in site.items():
            other.load(rows.sample(frac=1, random_state=0), kind)
        assert other.build(model=model, n=5).plan.item() == "compiled"
        for select in (
            LISTS.format(model),
            "select item_id, rank, similar_id, score from similar_items order by all",
        ):
            pd.testing.assert_frame_equal(other.query(select), rec.query(select), rtol=1e-6)


def test_an_unknown_user_gets_labelled_popular_items_and_a_notice(rec, model, caplog):
    found = rec.recommend("nobody")
    assert len(found) == 5
    assert set(found.source) == {"trending" if model == "trending" else "popular"}
    assert "nobody" in caplog.text


def test_a_cart_gets_a_full_list_without_its_own_items(rec):
    found = rec.recommend(item=["r1", "r2"])
    assert found["rank"].tolist() == [1, 2, 3, 4, 5]
    assert not {"r1", "r2"} & set(found.item_id)


def test_a_narrow_filter_comes_before_the_cut(rec, site):
    seen = set(site["events"].query("user_id == 'u1'").item_id)
    qualifying = set(site["items"].query("available and minutes <= 15").item_id) - seen
    found = rec.recommend("u1", where="minutes <= 15")
    assert found["rank"].tolist() == [1, 2, 3, 4, 5]
    assert set(found.item_id) <= qualifying


def test_an_item_that_runs_out_is_gone_from_every_list_without_a_build(rec, model):
    gone = rec.recommend("u1").item_id[0]
    neighbor = rec.query(f"select min(item_id) as id from similar_items where similar_id = '{gone}'").id[0]
    rec.load(pd.DataFrame({"item_id": [gone], "available": [False]}), "items")
    lists = rec.query(LISTS.format(model))
    assert lists.groupby("user_id").size().eq(5).all()
    for found in (
        lists,
        rec.recommend("u1"),
        rec.recommend("nobody", n=300),
        rec.recommend(item="r1", n=300),
    ):
        assert gone not in set(found.item_id)
    assert gone not in set(rec.query("select similar_id from similar_items").similar_id)
    similar = rec.similar(neighbor or "r1")
    assert gone not in set(similar.similar_id)
    assert similar["rank"].tolist() == list(range(1, len(similar) + 1))
    assert len(rec.query("select * from runs")) == 1


def test_similar_items_show_the_true_counts(rec, site):
    log = site["events"].sort_values("timestamp")
    latest_ratings = log.groupby(["user_id", "item_id"]).rating.transform("last")
    users = log[~(latest_ratings < 3)].groupby("item_id").user_id.agg(set)
    pairs = rec.query("select * from similar_items")
    assert not pairs.empty
    assert not pairs.item_id.eq(pairs.similar_id).any()
    shared = [
        len(users.get(a, set()) & users.get(b, set()))
        for a, b in zip(pairs.item_id, pairs.similar_id, strict=True)
    ]
    assert pairs.together.fillna(0).tolist() == shared


def planted(users=72, groups=6, size=10):
    """Taste groups that own `size` items each, share a word and follow each other. Low numbers sell best.

    Returns the tables, with one item of each user's held out.
    """
    random = np.random.default_rng(0)
    odds = 0.65 ** np.arange(size)
    rows, held_out = [], {}
    for user in range(users):
        picks = [f"g{user % groups}i{number}" for number in random.choice(size, 5, False, odds / odds.sum())]
        held_out[f"u{user}"] = picks.pop(random.integers(3))
        rows += [(f"u{user}", item, 1_700_000_000 + 60 * step) for step, item in enumerate(picks)]
    items = [
        (f"g{group}i{number}", f"kind{group} family{group // 2}")
        for group in range(groups)
        for number in range(size)
    ]
    links = [(f"u{user}", f"u{(user + groups * hop) % users}") for user in range(users) for hop in (1, 2, 3)]
    return held_out, {
        "events": pd.DataFrame(rows, columns=["user_id", "item_id", "timestamp"]),
        "items": pd.DataFrame(items, columns=["item_id", "title"]),
        "follows": pd.DataFrame(links, columns=["user_id", "followed_id"]),
    }


def reciprocal_rank(kind):
    """Of the held-out items, among a model's own scores. The fallback earns nothing."""
    held_out, tables = planted()
    with connect(":memory:", kind) as rec:
        for name, rows in tables.items():
            rec.load(rows, name)
        # With as many factors as items, each item would predict only itself.
        rec.build(model=kind, n=60, settings={"factors": 6} if kind in ("svd", "nmf") else {})
        lists = rec.query("select user_id, item_id, rank from recommendations where score > 0")
    hits = lists[lists.item_id == lists.user_id.map(held_out)]
    return (1 / hits["rank"]).sum() / len(held_out)


def floor_of(kind):
    """Chance gives 0.08. Any order inside the right group gives 0.41, so it takes the right order too."""
    return 0.1 if kind in ("popular", "trending") else 0.6


@pytest.mark.parametrize("kind", CASES)
def test_planted_tastes_are_found(kind):
    assert reciprocal_rank(kind) >= floor_of(kind)


@pytest.mark.parametrize("kind", ["popular", "item-knn", "content"])
def test_inverted_scores_miss_the_floor(kind, monkeypatch):
    rank = model_class(kind).rank

    def inverted(self, steps, fitted, batch, top_k):
        ranked = rank(self, steps, fitted, batch, top_k)
        scores = Subquery(f"select user_key, item_key, 1 / score as score from {ranked}")
        return steps.keep_best("inverted", scores, top_k)

    monkeypatch.setattr(model_class(kind), "rank", inverted)
    assert reciprocal_rank(kind) < floor_of(kind)


@pytest.mark.parametrize("kind", CASES)
def test_the_smallest_shops_get_only_what_is_left(kind):
    def shop(histories, items):
        recommender = connect(":memory:", kind)
        recommender.load(events(histories).assign(timestamp=lambda rows: 1_700_000_000 + rows.index))
        recommender.load(
            pd.DataFrame({"item_id": list(items), "title": ["red hat", "red cap", "blue hat"][: len(items)]}),
            "items",
        )
        recommender.load(pd.DataFrame({"user_id": ["u1"], "followed_id": ["u2"]}), "follows")
        recommender.build(model=kind, n=5)
        return recommender

    with shop("u1:a,b u2:a,b,c", "abc") as rec:
        assert rec.recommend("u1").item_id.tolist() == ["c"]
        assert rec.query("select user_id, item_id from recommendations").values.tolist() == [["u1", "c"]]
    with shop("u1:a u2:a u3:a u4:b", "ab") as rec:
        assert rec.recommend("u1", n=2).item_id.tolist() == ["b"]
