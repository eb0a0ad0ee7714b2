"""The command: which models it compares, what it stores, and what it leaves alone."""

from pathlib import Path

import duckdb
import pytest

import sqlrec
from sqlrec.commands.evaluate.results import COLUMNS
from sqlrec.commands.evaluate.scores import Scores, gain
from sqlrec.errors import SqlrecError
from sqlrec.execution.runner import running
from tests.helpers import events, random_events


@pytest.fixture
def loaded(rec):
    rec.load(random_events(0))
    return rec


def test_the_command_compares_with_popular_and_says_who_wins(cli, sample):
    cli("load", sample / "events.csv")
    outcome = cli("evaluate", "--model", "item-knn")
    assert [line.split()[0] for line in outcome.out.splitlines()[2:]] == ["item-knn", "popular"]
    assert "Split: time, from 2025-" in outcome.err
    assert "item-knn beats popular" in outcome.err
    assert "too few" not in outcome.err


def test_too_few_users_is_a_warning(cli):
    random_events(0).to_csv("train.csv", index=False)
    Path("test.csv").write_text("Customer ID;sku\nu1;i24\nu2;i23\n")
    cli("load", "train.csv")
    outcome = cli("evaluate", "--model", "item-knn", "--test", "test.csv", "--format", "json")
    assert "too few to tell models apart" in outcome.err
    assert outcome.rows[0]["split"] == "test on test.csv"


def test_only_evaluations_changes_and_runs_add_up(loaded):
    loaded.build(model="item-knn", settings={"k": 7})

    def contents():
        names = set(loaded.store().names()) - {"sqlrec_state", "evaluations"}
        return {name: loaded.engine.rows(f"from {name} order by all").values for name in names}

    before = contents()
    first = loaded.evaluate()
    loaded.evaluate("popular")
    assert contents() == before
    assert '"k": 7' in first.set_index("model").settings["item-knn"]
    stored = loaded.engine.frame("from evaluations order by evaluation_id, ndcg desc")
    assert list(stored.evaluation_id) == [1, 1, 2]
    assert list(stored.ndcg[:2]) == list(first.ndcg)


def test_a_sweep_equals_its_variants_one_at_a_time_and_counts_the_graph_once(loaded, monkeypatch):
    made, create = [], loaded.engine.create_scratch
    monkeypatch.setattr(
        loaded.engine, "create_scratch", lambda name, select: made.append(name) or create(name, select)
    )
    swept = loaded.evaluate("item-knn", settings={"similarity": "support,jaccard", "k": [3, 9]}).set_index(
        "variant"
    )
    assert len(swept) == 5
    assert swept.ndcg.nunique() == 5
    assert sum(name.endswith("_graph") for name in made) == 1
    alone = loaded.evaluate("item-knn", settings={"similarity": "jaccard", "k": 9}).set_index("model")
    assert swept.ndcg["similarity=jaccard k=9"] == pytest.approx(alone.ndcg["item-knn"])


def test_commas_in_a_list_setting_are_no_sweep(rec):
    rec.load(random_events(0).assign(event=["view", "buy", "share"] * 100))
    table = rec.evaluate("item-knn", settings={"event_types": "view,buy"}).set_index("model")
    assert '"event_types": ["view", "buy"]' in table.settings["item-knn"]
    assert len(table) == 2


def test_a_setting_goes_to_the_models_that_have_it(loaded):
    table = loaded.evaluate(["popular", "item-knn"], settings={"k": "3,9"}, metric="recall")
    assert sorted(table.model) == ["item-knn", "item-knn", "popular"]
    gains = table.recall - table.recall[table.model == "popular"].item()
    assert list(table.gain.fillna(0)) == pytest.approx(list(gains))
    assert table.recall.is_monotonic_decreasing


def test_testing_the_same_users_again_does_not_narrow_the_interval(rec):
    with running(rec.engine) as steps:
        ours = steps.add_table(
            "ours", "from (values ('u', 0.9e0), ('v', 0.1e0), ('w', 0.5e0)) as t(user_id, ndcg)"
        )
        zero = steps.add_table("zero", f"select user_id, 0e0 as ndcg from {ours}")
        once, thrice = (
            gain(steps, Scores([ours] * folds), Scores([zero] * folds), "ndcg") for folds in (1, 3)
        )
    # The mean is 0.5, the standard error 0.4 / sqrt(3), and t with 2 degrees of freedom 4.3027.
    assert once == pytest.approx({"gain": 0.5, "gain_low": -0.4937, "gain_high": 1.4937}, abs=1e-4)
    assert thrice == pytest.approx(once)


def test_business_rules_apply():
    Path("sqlrec.toml").write_text("[rules]\nwhere = \"item_id <> 'a'\"\nexclude_users = ['bot']\n")
    with sqlrec.connect(":memory:") as rec:
        rec.load(events("u1:a,b u2:a"))
        row = rec.evaluate("popular", test=events("v:b bot:a"), n=1).iloc[0]
    assert (row.users, row.precision) == (1, 1)


def test_a_file_of_tests_matches_a_table_with_integer_ids():
    connection = duckdb.connect()
    connection.execute(
        "create table log as from (values (1, 10), (2, 10), (2, 20)) as rows(user_id, item_id)"
    )
    with sqlrec.connect(connection, source="log") as rec:
        row = rec.evaluate("item-knn", test=events("1:20 guest7:10,x"), n=1).iloc[0]
    assert (row.precision, row.new_users) == (1, 1)


def test_a_read_only_database_gives_results_and_stores_none(cli):
    random_events(0).to_csv("train.csv", index=False)
    cli("load", "train.csv")
    with sqlrec.connect(read_only=True) as rec:
        assert rec.evaluate("popular").users[0] > 30
        assert "evaluations" not in rec.store().names()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "item-nn"}, 'Did you mean "item-knn"'),
        ({"model": "item-knn", "settings": {"kk": 1}}, 'Unknown setting of item-knn "kk"'),
        ({"model": "item-knn", "settings": {"k": "5,many"}}, "whole number"),
        ({"model": "item-knn", "settings": {"k": range(1, 999)}}, "at most 500"),
        ({"metric": "rmse"}, "Unknown ranking metric"),
        ({"n": 0}, "`n` must be"),
        ({"test": "x.csv", "split": "random"}, "`test` takes the place of a split"),
        ({"task": "rating"}, "needs ratings"),
    ],
)
def test_mistakes_are_named(loaded, options, message):
    with pytest.raises(SqlrecError, match=message):
        loaded.evaluate(**options)


def test_every_column_is_documented():
    page = (Path(__file__).parent.parent / "docs" / "evaluation.md").read_text()
    assert [name for name in COLUMNS if f"`{name}`" not in page] == []


@pytest.mark.parametrize("split", [{}, {"split": "time"}, {"last": 1}])
def test_a_seed_that_changes_nothing_is_pointed_out(rec, split, caplog):
    rec.load(random_events(0).assign(timestamp=range(1_700_000_000, 1_700_000_300)))
    with caplog.at_level("INFO", "sqlrec"):
        rec.evaluate("popular", seed=1, **split)
    assert "--seed changes nothing" in caplog.text


@pytest.mark.parametrize(("task", "counted", "total"), [("ranking", "users", 2), ("rating", "ratings", 4)])
def test_empty_folds_are_passed_over(rec, task, counted, total):
    rec.load(events("u1:a=5,b=5 u2:a=5,b=5"))
    assert set(rec.evaluate("item-knn", folds=5, task=task)[counted]) == {total}
