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
from sqlrec.models.auto.learner import learn
from sqlrec.models.auto.settings import TERMS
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


@pytest.mark.parametrize(
    ("habits", "milk", "lamp"),
    [
        ({"item_count": 1, "steps_back": -1}, 3 / 2, 1),
        ({"is_latest": 1, "time_back": -1}, 1 / (1 + 4 / 2), np.e),
        ({"top_count": 1, "mean_count": 2, "latest_count": 3}, 3 * 2**2, 3 * 2**2),
        ({"length": 1, "steps": 2}, 5 / 13 * 2**2, 5 / 13 * 2**2),
    ],
)
def test_a_habit_is_a_product_of_powers(rec, habits, milk, lamp):
    rows = [("me", "milk", 0), ("me", "milk", 1), ("me", "milk", 2), ("me", "lamp", 6), ("u1", "lamp", 0)]
    log = pd.DataFrame(rows, columns=["user_id", "item_id", "timestamp"])
    log.timestamp = 1_600_000_000 + 86_400 * log.timestamp
    settings = {"weights": {"repeats_habit": 1, "graph": 1e-9}, "habits": habits, "trend_days": 2}
    rec.build(log, model="auto", settings=settings, repeats=True)
    scores = rec.recommend("me").set_index("item_id").score * 2**0.5
    assert scores.to_dict() == pytest.approx({"milk": milk, "lamp": lamp}, rel=1e-5)


def test_links_walks_lengths_and_boosts_match_dense_algebra(rec):
    has = np.random.default_rng(0).random((40, 12)) < 0.25
    has = has[has.any(axis=1)].astype(float)
    users, sizes = has.sum(axis=0), has.sum(axis=1)

    def unit(links):
        np.fill_diagonal(links, 0)
        return links / np.average(links.max(axis=1), weights=users + 1)

    def relative(values):
        return values / np.average(values, weights=users + 1) + 0.02

    graph = unit(has.T @ (has / sizes[:, None] ** 0.6) / np.outer(users**0.55, users**0.3))
    walk = graph @ graph * (1 - np.eye(12))
    walk = unit(walk / walk.max(axis=1, keepdims=True))
    boosts = relative(users @ graph / users) ** -0.5 * relative((graph**2).sum(axis=1)) ** 0.25
    shortness = (13 / (sizes[:, None] + 3)) ** (1 - 0.3)
    expected = (has @ graph + 0.5 * shortness * (has @ walk)) / sizes[:, None] ** 0.5 * boosts
    settings = {
        "weights": {"graph": 1, "walk_short": 0.5},
        "boosts": {"inflow": -0.5, "cohesion": 0.25},
        "length_powers": {"short": 0.3},
    }
    rec.build(pd.DataFrame(np.argwhere(has), columns=["user_id", "item_id"]), model="auto", settings=settings)
    found = rec.query(
        "select user_id::int as u, item_id::int as i, score from recommendations where source = 'auto'"
    )
    assert len(found) > 200
    # Each unit is rounded to 1%.
    assert found.score.to_numpy() == pytest.approx(expected[found.u, found.i], rel=0.012)


def test_next_counts_a_step_from_an_item_that_the_user_later_went_back_to(rec):
    rows = [("u1", item, step) for step, item in enumerate("abcda")] + [("me", "a", 4)]
    log = pd.DataFrame(rows, columns=["user_id", "item_id", "timestamp"])
    log.timestamp += 1_600_000_000
    rec.build(log, model="auto", settings={"weights": {"next_latest": 1}})
    assert rec.recommend("me").query("source == 'auto'").item_id.tolist() == ["b"]


def test_ease_prefers_what_went_with_an_item_lately(rec):
    rows = [
        (f"{item}{user}", each, 1_600_000_000 + 86_400 * day)
        for item, users, day in (("parasol", 4, 0), ("scarf", 3, 200))
        for user in range(users)
        for each in ("hat", item)
    ]
    log = pd.DataFrame(rows, columns=["user_id", "item_id", "timestamp"])
    rec.build(log.assign(basket_id=log.user_id), model="auto", settings={"weights": {"ease": 1}})
    assert rec.recommend(item="hat").item_id.tolist() == ["scarf", "parasol"]


def test_lately_fades_with_the_age_of_the_candidate_and_not_of_the_history_item(rec):
    rows = [("u1", "hat", 0), ("u1", "scarf", 20), ("u2", "hat", 18), ("u2", "parasol", 18), ("u3", "hat", 1)]
    log = pd.DataFrame([*rows, ("u3", "fan", 1)], columns=["user_id", "item_id", "timestamp"])
    log.timestamp = 1_600_000_000 + 86_400 * log.timestamp
    rec.build(log, model="auto", settings={"weights": {"lately": 1}, "trend_days": 2})
    scores = rec.recommend(item="hat").query("source == 'auto'").set_index("item_id").score
    # The parasol is one half-life old, and each link is divided by (its item's heat + 0.5)^0.3.
    assert (scores / scores.scarf).to_dict() == pytest.approx({"scarf": 1, "parasol": 0.5 * 1.5**0.3})


def test_likeness_power_widens_the_lead_of_the_closest_user(rec):
    rec.load(events("me:a,b,c,d twin:a,b,c,d,x p:a,y q:b,y r:c,y"))
    ratios = []
    for power in (1, 2):
        settings = {"weights": {"similar_users": 1, "graph": 1e-9}, "likeness_power": power}
        rec.build(model="auto", settings=settings)
        scores = rec.recommend("me").set_index("item_id").score
        ratios.append(scores.x / scores.y)
    # The twin shares 4 of 5 items, and the others 1 of 2. d has 2 users where the rest have 3, so it says more.
    likeness = (3 + 1.5**0.5) / 5**0.5 / (1 / 2**0.5)
    assert ratios[1] / ratios[0] == pytest.approx(likeness, rel=1e-4)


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


def learned_from(rank_scores, terms, **features):
    """What is learned where each row of candidates is a user, who takes the one with the best score."""
    columns = {f"{name}_term": values for name, values in terms.items()} | features
    columns["hit"] = rank_scores == rank_scores.max(axis=1, keepdims=True)
    columns["user_key"] = np.indices(rank_scores.shape)[0]
    examples = {name: np.broadcast_to(values, rank_scores.shape).ravel() for name, values in columns.items()}
    return learn(examples, [TERMS[name] for name in terms], ["trend"])


def test_the_learner_recovers_the_blend_that_made_the_choices():
    random, shape = np.random.default_rng(0), (6_000, 20)
    strong, weak, noise = random.exponential(1, (3, *shape))
    trend, length = random.normal(size=shape), random.normal(size=(shape[0], 1))
    sums = strong + 0.4 * weak * np.exp(-0.7 * length)
    terms = {"graph": strong, "graph_recent": weak, "ease": noise, "walk": 0 * noise}
    found = learned_from(
        2 * (np.log(sums) + 0.3 * trend) + random.gumbel(size=shape), terms, trend=trend, length=length
    )
    assert found.weights == pytest.approx({"graph": 1, "graph_recent": 0.4}, abs=0.05)
    assert found.boosts == pytest.approx({"trend": 0.3}, abs=0.03)
    assert found.length_powers == pytest.approx({"recent": -0.7}, abs=0.07)


def test_the_learner_recovers_what_only_repeats_are_multiplied_by():
    random, shape = np.random.default_rng(0), (4_000, 20)
    graph, trend, count = random.exponential(1, shape), random.normal(size=shape), random.random(shape) * 2
    had = random.random(shape) < 0.3
    sums = graph + 0.8 * had * np.exp(0.6 * trend + 0.9 * count)
    terms = {"graph": graph, "repeats_habit": 1.0 * had}
    found = learned_from(2 * np.log(sums) + random.gumbel(size=shape), terms, trend=trend, item_count=count)
    assert found.weights == pytest.approx({"graph": 1, "repeats_habit": 0.8}, abs=0.1)
    assert found.repeat_boosts == pytest.approx({"trend": 0.6}, abs=0.07)
    assert found.habits == pytest.approx({"item_count": 0.9}, abs=0.07)
    assert found.boosts == pytest.approx({"trend": 0}, abs=0.05)


def test_a_costly_signal_is_dropped_where_a_cheap_one_says_as_much():
    random, shape = np.random.default_rng(0), (2_000, 10)
    links = random.exponential(1, shape)
    rank_scores = 2 * np.log(links) + random.gumbel(size=shape)
    assert set(learned_from(rank_scores, {"graph": links, "ease": links}, trend=0).weights) == {"graph"}


def test_where_only_repeats_predict_a_signal_stays_for_similar_items():
    random, shape = np.random.default_rng(0), (2_000, 10)
    hit = 1.0 * (np.indices(shape)[1] == 0)
    terms = {"repeats_habit": hit, "graph": random.random(shape) * (1 - hit)}
    assert set(learned_from(hit, terms, trend=0).weights) == {"repeats_habit", "graph"}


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
