"""auto finds what was planted in the data, keeps its choice, and tune searches again."""

import json
import logging
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sqlrec
from sqlrec.errors import SqlrecError
from sqlrec.models.auto import choosing, judge, validation
from tests.helpers import events
from tests.servers import postgres  # noqa: F401

ITEMS = 60
LISTS = "select user_id, rank, item_id from recommendations order by 1, 2"


@pytest.fixture(scope="module", autouse=True)
def _validate_small_logs():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(validation, "LEAST_INTERACTIONS", 500)
        patch.setattr(validation, "LEAST_USERS", 100)
        yield


@pytest.fixture(autouse=True)
def _hear_notices(caplog):
    caplog.set_level(logging.INFO, "sqlrec")


def walks(users, first=0, days_apart=0.0, later=0):
    """Each user starts anywhere on a ring of items, and walks five steps forward, one a day."""
    starts = np.random.default_rng(first).integers(0, ITEMS, users)
    rows = [
        (f"u{first + user}", f"i{(start + step) % ITEMS}", 1_600_000_000 + int(86_400 * day))
        for user, start in enumerate(starts)
        for step in range(5)
        for day in [later + user * days_apart + step]
    ]
    return pd.DataFrame(rows, columns=["user_id", "item_id", "timestamp"])


def share_led_onward(rec, log):
    last = log.groupby("user_id").item_id.last().str[1:].astype(int)
    first = rec.query(LISTS).query("rank == 1").set_index("user_id").item_id.str[1:].astype(int)
    return ((first - last) % ITEMS == 1).mean()


def used(runs):
    return json.loads(runs.settings.iloc[-1])


@pytest.fixture(scope="module")
def first_build(tmp_path_factory):
    path = tmp_path_factory.mktemp("auto") / "walks.duckdb"
    with sqlrec.connect(path) as rec:
        return path, used(rec.build(walks(200), model="auto", n=3))


@pytest.fixture
def built(first_build):
    with sqlrec.connect(shutil.copy(first_build[0], "copy.duckdb")) as rec:
        yield rec


def test_it_learns_that_order_matters(built):
    # By co-occurrence alone, the item before a walk is as likely as the item after it.
    assert share_led_onward(built, walks(200)) > 0.95


def test_a_blend_that_loses_on_validation_gives_way_to_popular(rec, monkeypatch, caplog):
    monkeypatch.setattr(judge.Judge, "popular", lambda self: 1.1)
    assert used(rec.build(walks(200), model="auto", n=3))["as_popular"]
    assert "auto chose popular over" in caplog.text
    lists, served = rec.query(LISTS), rec.recommend("u1", n=3)
    assert list(served.item_id) == list(lists.query("user_id == 'u1'").item_id)
    assert list(rec.explain("u1", served.item_id[0]).kind) == ["popular"]
    assert rec.similar(item="i1").similar_id[0] == "i2"
    rec.build(model="popular", n=3, default=True)
    pd.testing.assert_frame_equal(lists, rec.query(LISTS))


def test_row_order_and_threads_change_neither_the_choice_nor_the_lists(built, first_build):
    with sqlrec.connect(":memory:", threads=1) as other:
        assert used(other.build(walks(200).sample(frac=1, random_state=0), n=3)) == first_build[1]
        pd.testing.assert_frame_equal(other.query(LISTS), built.query(LISTS))


def test_the_choice_is_reused_until_the_data_has_changed_a_great_deal(built, first_build, caplog):
    assert used(built.build(walks(40, first=200))) == first_build[1]
    assert "reuses its stored choice" in caplog.text
    built.build(walks(80, first=240))
    assert "there were 1,000 interactions, and now there are 1,600" in caplog.text
    assert "for best-sellers" in caplog.text


def test_a_log_of_the_same_size_that_has_moved_on_is_chosen_for_again(built, caplog):
    built.load(walks(200, first=500, later=30), replace=True)
    built.build(accept=True)
    assert "most interactions are newer" in caplog.text


def test_evaluate_chooses_again_inside_the_training_part(built, caplog):
    built.evaluate("auto", split="last")
    assert "auto chose" in caplog.text
    assert "reuses" not in caplog.text


def test_where_a_time_cut_leaves_few_known_users_it_holds_out_last_items(rec, caplog):
    log = walks(200, days_apart=10)
    rec.build(log, model="auto", n=3)
    assert "200 users (last 1 of each user)" in caplog.text
    assert share_led_onward(rec, log) > 0.95


def test_a_large_log_is_validated_on_a_sample_of_its_users(rec, caplog, monkeypatch):
    monkeypatch.setattr(validation, "MOST_EVENTS", 700)
    rec.build(walks(360), model="auto")
    assert "on 120 users" in caplog.text
    assert rec.query(LISTS).user_id.nunique() == 360


def test_friends_and_content_are_used_where_they_predict(rec):
    random = np.random.default_rng(0)
    # Pairs of friends share three rare items, and each user has three more from one shelf.
    rows = []
    for pair in range(100):
        shared = random.choice(600, 3, replace=False)
        for user in (2 * pair, 2 * pair + 1):
            shelf = random.integers(100) * 6 + random.choice(6, 4, replace=False)
            rows += [(f"u{user}", f"i{item}") for item in [*random.choice(shared, 2, replace=False), *shelf]]
    rec.load(pd.DataFrame(rows, columns=["user_id", "item_id"]))
    rec.load(
        pd.DataFrame([(f"u{u}", f"u{u ^ 1}") for u in range(200)], columns=["user_id", "followed_id"]),
        "follows",
    )
    rec.load(
        pd.DataFrame([(f"i{i}", f"shelf{i // 6}") for i in range(600)], columns=["item_id", "tags"]), "items"
    )
    weights = used(rec.build(model="auto"))["weights"]
    assert {"friends", "content"} <= {name.split("_")[0] for name in weights}


def test_with_repeats_what_a_user_keeps_buying_comes_first(rec):
    random = np.random.default_rng(0)
    rows = [
        (f"u{user}", f"i{item}", 1_600_000_000 + 86_400 * day)
        for user in range(150)
        for day in range(5)
        for item in (user % ITEMS, random.integers(ITEMS))
    ]
    rec.build(pd.DataFrame(rows, columns=["user_id", "item_id", "timestamp"]), model="auto", repeats=True)
    first = rec.query(LISTS).query("rank == 1")
    assert first.item_id.tolist() == [f"i{int(user[1:]) % ITEMS}" for user in first.user_id]


def test_of_two_items_had_once_the_one_that_others_buy_again_comes_first(rec):
    log = events("me:lamp,milk " + " ".join(f"u{user}:lamp,milk,milk,milk" for user in range(5)))
    settings = {"weights": {"repeats": 1, "graph": 1e-9}, "repeat_boosts": {"repurchase": 1}}
    rec.build(log, model="auto", settings=settings, repeats=True)
    found = rec.recommend("me")
    assert found.item_id.tolist() == ["milk", "lamp"]
    # 10 repeats among 12 pairs make 5/6 a pair, so five typical users add 25/6 to each item's 10 and 0.
    assert found.score[0] / found.score[1] == pytest.approx((10 + 25 / 6) / (25 / 6), rel=0.01)


def test_on_small_data_pesto_is_nearer_pasta_than_bag_is(rec, caplog):
    baskets = ["bag,pasta,pesto"] * 2 + ["bag,pasta"] + ["bag"] * 7
    rec.build(events(" ".join(f"u{number}:{items}" for number, items in enumerate(baskets))), model="auto")
    assert "fixed settings" in caplog.text
    assert rec.similar("pasta").similar_id.tolist() == ["pesto", "bag"]
    assert rec.recommend(item="pasta").item_id.tolist() == ["pesto", "bag"]


def test_causes_add_up_to_the_score_and_name_friends_but_no_stranger(rec):
    rec.load(walks(60))
    rec.load(pd.DataFrame({"user_id": "u0", "followed_id": [f"u{n}" for n in range(1, 30)]}), "follows")
    weights = dict.fromkeys(["ease_sharp_latest", "onward", "similar_users", "friends", "trending"], 1)
    rec.build(
        model="auto",
        settings={"weights": weights, "boosts": {"trend": 0.5, "popularity": -0.2}, "likeness_power": 2},
    )
    for user in ("u0", "u1"):
        best = rec.recommend(user).iloc[0]
        causes = rec.explain(user, best.item_id)
        assert causes.contribution.sum() == pytest.approx(best.score, rel=1e-6)
        assert set(causes.kind) == {"item", "trending"} | ({"user"} if user == "u0" else set())


def test_compile_keeps_to_sql_and_says_so(built, caplog):
    script = built.compile("postgres", model="auto", settings={"weights": {"ease": 1, "similar_users": 1}})
    assert "auto__graph__links" in script
    assert "auto__ease" not in script
    assert "auto__similar_users" in script
    assert "It gives up ease," in caplog.text


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"weights": {"easy": 1}}, "easy"),
        ({"weights": {"ease": -1}}, "above 0"),
        ({"weights": {"ease": 1}, "boosts": {"1); drop": 1}}, "feature"),
        ({"boosts": {"trend": 1}}, "both, or neither"),
        ({"weights": {"ease_short": 1, "graph_latest": 1}}, "not both"),
        ({"weights": {"ease": 1}, "habits": {"1); drop": 1}}, "feature in habits"),
        ({"weights": {"ease": 1}, "length_powers": {"short": 9}}, "from -4 to 4"),
        ({"weights": {"sequence": 1}}, "from item to item"),
    ],
)
def test_settings_that_cannot_work_are_refused(rec, settings, message):
    with pytest.raises(SqlrecError, match=message):
        rec.build(events("u1:a,b u2:a"), model="auto", settings=settings)


def test_repeats_without_times_or_baskets_say_why_they_are_not_validated(rec, caplog):
    rec.build(walks(200).drop(columns="timestamp"), repeats=True)
    assert "it takes times or baskets" in caplog.text


def test_tune_builds_with_its_winner_and_later_builds_keep_it(built, monkeypatch):
    # With the last trial as the winner, it cannot be mistaken for the first build's choice.
    monkeypatch.setattr(choosing.Outcome, "best", property(lambda outcome: outcome.attempts[-1]))
    winner = built.tune(trials=2, seed=1).set_index("trial").loc[2]
    assert winner.ease_ridge != 22
    assert used(built.query("select settings from runs order by run_id"))["ease_ridge"] == winner.ease_ridge
    assert used(built.build())["ease_ridge"] == winner.ease_ridge


def test_the_seed_decides_the_trials_and_a_given_setting_stays():
    start = choosing.AutoSettings(ease_ridge=7.0)
    first, again, other = (choosing.variations(start, ["ease", "graph"], 5, seed) for seed in (1, 1, 2))
    assert first == again != other
    assert first[0] == start
    assert {(each.ease_ridge, each.sequence_window) for each in first} == {(7.0, start.sequence_window)}


def test_written_settings_keep_the_file_and_give_the_same_lists_elsewhere(first_build, cli):
    shutil.copy(first_build[0], "sqlrec.duckdb")
    Path("sqlrec.toml").write_text("# Ours.\n[events]\nmax_history = 500\n")
    assert len(cli("tune", "--trials", 1, "--write", "--format", "json").rows) == 1
    text = Path("sqlrec.toml").read_text()
    assert text.startswith("# Ours.\n[events]\nmax_history = 500\n")
    assert "--write" in cli("tune", ok=False).err
    with sqlrec.connect() as tuned, sqlrec.connect(":memory:") as fresh:
        runs = fresh.build(walks(200), model="auto", n=3)
        assert used(runs)["weights"] == tomllib.loads(text)["models"]["auto"]["weights"]
        pd.testing.assert_frame_equal(fresh.query(LISTS), tuned.query(LISTS))


@pytest.mark.parametrize(
    ("options", "message"),
    [({}, "too little to tune"), ({"trials": 0}, "`trials`"), ({"model": "ease"}, "evaluate")],
)
def test_tune_names_what_stops_it(rec, options, message):
    rec.load(events("u1:a,b u2:a"))
    with pytest.raises(SqlrecError, match=message):
        rec.tune(**options)


def test_the_benchmark_scores_lists_as_on_paper():
    from benchmarks.accuracy import score

    lists = pd.DataFrame({"user_id": "u1", "item_id": ["x", "a", "b"], "rank": [1, 2, 3]})
    expected = {"ndcg": 0.3869 / 2, "recall": 0.5 / 2, "mrr": 0.5 / 2}
    assert score(lists, events("u1:a,b u2:a"), 2) == pytest.approx(expected, abs=1e-4)


@pytest.mark.real_data
def test_it_beats_the_best_known_single_model_on_a_real_shop(rec, shared):
    from benchmarks.accuracy import ndcg

    task = shared / "tasks" / "retail"
    rec.build(task / "train.csv.gz", model="auto")
    # The best single model that we know, picked on the test file, has 0.1196.
    assert ndcg(rec.query(LISTS), pd.read_csv(task / "test.csv.gz", dtype=str), 10) > 0.14
