"""One contract for every engine: each model ranks as on a file of sqlrec's own, and its SQL functions do too."""

import json
from contextlib import contextmanager, nullcontext
from pathlib import Path

import pytest

import sqlrec
from sqlrec.errors import SqlrecError
from sqlrec.models import KINDS
from sqlrec.models.auto import validation
from tests.function_helpers import assert_functions_agree
from tests.servers import postgres, spark  # noqa: F401
from tests.warehouse_helpers import (
    ALL_ON_SPARK,
    POSTGRES,
    REFUSE,
    RULES,
    SOURCES,
    SPARK,
    assert_same,
    assert_same_answers,
    lastfm,
    local_site,
    put_site,
    ranks,
    site,
)

ENGINES = [pytest.param("postgres", marks=POSTGRES), pytest.param("spark", marks=SPARK)]


def check(request, engine, model, settings=None):
    server = request.getfixturevalue(engine)
    put_site(server)
    schema = f"models_{abs(hash(request.node.name))}"
    with server.connect(schema=schema, **SOURCES) as remote, local_site() as local:
        if model in REFUSE:
            with pytest.raises(SqlrecError, match="DuckDB"):
                remote.build(model=model)
            return
        remote.build(model=model, n=5, settings=settings)
        local.build(model=model, n=5, settings=settings, sql_only=True)
        assert_same_answers(remote, local, model)
        # Spark keeps no functions.
        if engine == "postgres":
            assert_functions_agree(remote)


@pytest.mark.parametrize(
    ("engine", "model"),
    [pytest.param("postgres", kind, marks=POSTGRES) for kind in KINDS]
    + [pytest.param("spark", kind, marks=SPARK) for kind in KINDS if ALL_ON_SPARK],
)
def test_every_model_ranks_as_it_does_locally(request, engine, model):
    check(request, engine, model)


@pytest.mark.spark
@pytest.mark.xdist_group("spark")
def test_auto_learns_the_same_blend_on_spark(spark, rec, monkeypatch):  # noqa: F811
    monkeypatch.setattr(validation, "LEAST_INTERACTIONS", 100)
    monkeypatch.setattr(validation, "LEAST_USERS", 20)
    log = site()["events"][["user_id", "item_id"]]
    spark.put("pairs", log)
    with spark.connect(schema="learned", source="pairs") as remote:
        found, expected = (json.loads(run.settings.item()) for run in (remote.build(), rec.build(log)))
        assert found == expected
        assert any(name.startswith("ease") for name in found["weights"])
        assert_same(ranks(remote.query, "recommendations"), ranks(rec.query, "recommendations"))


@pytest.mark.postgres
@pytest.mark.xdist_group("postgres")
@pytest.mark.parametrize(
    "settings",
    [
        {"similarity": "jaccard", "k": 7, "min_count": 2},
        {"similarity": "lift", "shrink": 3, "aggregation": "max"},
        {"similarity": "graph", "count_by": "baskets"},
        {"similarity": "pearson"},
        {"weighting": "rating", "window_days": 200, "max_history": 30},
    ],
    ids=str,
)
def test_settings_rank_as_they_do_locally(request, settings):
    check(request, "postgres", "item-knn", settings)


@pytest.mark.postgres
@pytest.mark.xdist_group("postgres")
@pytest.mark.parametrize("more", ["", "max_per_category = 2"])
def test_business_rules_rank_as_they_do_locally(request, more):
    Path("sqlrec.toml").write_text(RULES + more)
    check(request, "postgres", "item-knn")


@pytest.mark.parametrize("engine", ENGINES if ALL_ON_SPARK else ENGINES[:1])
def test_evaluation_and_mining_agree_with_a_local_run(request, engine):
    server = request.getfixturevalue(engine)
    put_site(server)
    with server.connect(schema="evaluated_site", **SOURCES) as remote, local_site() as local:
        for split in ("time", "random", "last") if engine == "postgres" else ("time",):
            found, expected = (rec.evaluate(["item-knn"], split=split) for rec in (remote, local))
            assert expected.ndcg.max() > 0
            assert_same(found[["model", "recall", "ndcg"]], expected[["model", "recall", "ndcg"]])
        found, expected = (rec.rules(min_count=5, max_length=3, count_by="users") for rec in (remote, local))
        assert len(found) == len(expected) > 0
        assert sorted(found.lift) == pytest.approx(sorted(expected.lift))


@contextmanager
def shuffle_within_the_estimate(cluster, local):
    """The sizing in docs/warehouses.md rests on this figure. `pytest -s` prints it."""
    pairs = local.query("select sum(n * n) as n from (select count(*) as n from events group by user_id)")
    scored = local.query("select count(*) as n from events join similar_items using (item_id)")
    # Both models find neighbours, and one scores with them.
    terms, before = 2 * pairs.n.item() + scored.n.item(), cluster.shuffled_bytes()
    yield
    shuffled = cluster.shuffled_bytes() - before
    print(f"{shuffled:,} bytes shuffled for {terms:,.0f} terms")
    assert 0 < shuffled < 10 * terms


@pytest.mark.real_data
@pytest.mark.parametrize("engine", ENGINES)
def test_lastfm_has_the_same_ranks(request, engine, shared, rec):
    server, models = request.getfixturevalue(engine), ["item-knn", "popular"]
    server.put("plays", lastfm(shared))
    rec.build(lastfm(shared), model=models)
    with sqlrec.connect(server.url, source="plays", schema="lastfm") as remote:
        with shuffle_within_the_estimate(server, rec) if engine == "spark" else nullcontext():
            remote.build(model=models)
        for model in models:
            lists = ranks(remote.query, "all_recommendations", f"model = '{model}'")
            assert lists.user_id.nunique() == 1892
            assert_same(lists, ranks(rec.query, "all_recommendations", f"model = '{model}'"))
        assert_same(ranks(remote.query, "similar_items"), ranks(rec.query, "similar_items"))
