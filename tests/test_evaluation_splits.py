"""What each split holds out, and that nothing held out reaches a model."""

import numpy as np
import pandas as pd
import pytest

import sqlrec
from sqlrec.commands.evaluate import ranking
from sqlrec.commands.evaluate.evaluating import Request, evaluate
from sqlrec.commands.locating import open_source
from sqlrec.config import EventSettings
from sqlrec.errors import SqlrecError
from sqlrec.execution.runner import running
from sqlrec.pipeline.split_options import Split, checked
from sqlrec.pipeline.splits import make_folds
from tests.helpers import events, random_events


def dated(frame, days):
    return frame.assign(timestamp=pd.Timestamp("2026-01-01") + pd.to_timedelta(list(days), unit="D"))


def folds(log, repeats=False, settings=None, **options):
    """Each fold as (train, test), both sorted lists of "user:item"."""
    with sqlrec.connect(":memory:") as rec:
        rec.load(log)
        with running(rec.engine) as steps:

            def pairs(relation):
                rows = rec.engine.rows(f"from {relation}").values
                return sorted(f"{user}:{item}" for user, item, *_ in rows)

            source, split = open_source(steps, rec.store(), {}), checked(Split(**options))
            found = make_folds(steps, source, split, settings or EventSettings(), repeats)
            return [(pairs(fold.train.events), pairs(fold.test)) for fold in found]


def test_the_default_with_times_is_one_cut_for_everyone_before_the_latest_fifth():
    [(train, test)] = folds(dated(events("u:a,b,c,d v:a,b,c,d,e,f"), range(10)))
    assert (len(train), test) == (8, ["v:e", "v:f"])


def test_no_basket_straddles_the_cut():
    log = dated(events("u:a,b,c v:a,b"), [0, 1, 9, 2, 3]).assign(basket_id=["1", "2", "2", "3", "3"])
    assert folds(log, cut="2026-01-06") == [(["u:a", "v:a", "v:b"], ["u:b", "u:c"])]


def test_a_cut_with_a_zone_is_taken_to_utc():
    [(_, test)] = folds(dated(events("u:a,b,c"), [0, 1, 2]), cut="2026-01-01T20:00:00-05:00")
    assert test == ["u:c"]


def test_rolling_folds_end_with_the_log_and_each_sees_only_its_past():
    log = dated(events("u:a,b,c,d,e,f"), range(6))
    assert folds(log, horizon="2d", folds=2) == [
        (["u:a", "u:b"], ["u:c", "u:d"]),
        (["u:a", "u:b", "u:c", "u:d"], ["u:e", "u:f"]),
    ]
    assert folds(log, horizon="24h", cut="2026-01-02", folds=2) == [
        (["u:a"], ["u:b"]),
        (["u:a", "u:b"], ["u:c"]),
    ]


def test_a_mistyped_year_does_not_move_the_horizon():
    log = dated(events("u:a,b,c,d"), [0, 1, 2, 30_000])
    assert folds(log, horizon="1d") == [(["u:a", "u:b"], ["u:c"])]


def test_events_at_one_time_are_split_at_random():
    assert len(folds(dated(events("u:a,b,c,d,e"), [0] * 5))[0][1]) == 1


def test_last_holds_out_the_last_new_items_and_never_a_whole_history():
    log = dated(events("u:a,b,c,a v:a w:a,b,c"), [0, 1, 2, 3, 0, 0, 1, 1])
    assert folds(log, split="last")[0][1] == ["u:a", "u:c", "w:b", "w:c"]
    assert folds(log, split="last", repeats=True)[0][1] == ["u:a", "w:b", "w:c"]
    assert folds(log, last=5)[0][0] == ["u:a", "v:a", "w:a"]


def test_random_takes_a_fifth_of_each_user_whatever_the_row_order():
    log = random_events(0)
    [(train, test)] = folds(log)
    assert len(train) + len(test) == len(log)
    assert not set(train) & set(test)
    for user, items in log.groupby("user_id").item_id.nunique().items():
        held = sum(pair.startswith(f"{user}:") for pair in set(test))
        assert held == min(max(round(items / 5), 1), items - 1)
    assert folds(log[::-1]) == [(train, test)] != folds(log, seed=1)


def test_repeated_splits_differ():
    assert len({tuple(test) for _, test in folds(random_events(0), split="random", folds=3)}) == 3


def test_kfold_tests_every_event_once():
    log = random_events(3)
    found = folds(log, folds=4)
    assert sorted(pair for _, test in found for pair in test) == sorted(log.user_id + ":" + log.item_id)
    assert all(not set(train) & set(test) and 50 < len(test) < 100 for train, test in found)


def test_with_repeats_a_random_split_holds_out_whole_baskets():
    log = events("u:a,b,a,b").assign(basket_id=["1", "1", "2", "2"])
    assert folds(log, repeats=True) == [(["u:a", "u:b"], ["u:a", "u:b"])]


def test_chance_does_not_hide_a_deleted_profile():
    log = events("u:a,b,gone").assign(event=["view", "view", "delete"])
    for train, test in folds(log, settings=EventSettings(deletes_user=["delete"]), folds=3):
        assert "u:gone" in set(train) & set(test)


def test_baskets_without_users_are_completed(rec):
    rec.load(pd.DataFrame({"basket_id": np.repeat(range(20), 2), "item_id": [*"ab" * 10, *"cd" * 10]}))
    rec.load(pd.DataFrame({"basket_id": np.repeat(range(20, 24), 3), "item_id": [*"abx", *"cdy"] * 2}))
    table = rec.evaluate("item-knn", n=1, folds=3).set_index("model")
    assert table.users["item-knn"] == 24
    assert table.recall["item-knn"] > table.recall["popular"]


def lists_after(monkeypatch, log, follows, models):
    """Every model's lists, by id, from a real run with a fixed cut."""
    found, score_lists = {}, ranking.score_lists

    def observe(steps, trial, candidate, lists, fit):
        found[candidate.label] = steps.engine.rows(
            f"select user_id, rank, item_id from {lists} as lists join {trial.judged} using (user_key) "
            f"join {trial.data.items} using (item_key) order by all"
        ).values

    monkeypatch.setattr(ranking, "score_lists", lambda *given: score_lists(*given[:-1], observe))
    with sqlrec.connect(":memory:") as rec:
        rec.load(log)
        rec.load(follows, "follows")
        rec.load(
            pd.DataFrame(
                [(f"i{k}", f"kind{k % 4} size{k % 3}") for k in range(25)], columns=["item_id", "title"]
            ),
            "items",
        )
        evaluate(rec, Request(models, {"half_life_days": 5}, Split(cut="2026-01-25"), n=3))
    monkeypatch.setattr(ranking, "score_lists", score_lists)
    return found


def test_planted_future_events_change_no_list(monkeypatch):
    models = ["item-knn", "popular", "sequence", "trending"]
    log = random_events(5)
    log = dated(log, np.arange(len(log)) / 10).assign(rating=np.arange(len(log)) % 5 + 1.0, quantity=1.0)
    follows = dated(pd.DataFrame({"user_id": ["u1", "u2"], "followed_id": ["u3", "u4"]}), [0, 1])
    users = sorted(set(log.user_id))
    # A sudden best-seller, a wider rating scale, a later "now", returns of what was bought, and new friends.
    planted = pd.concat(
        [
            pd.DataFrame({"user_id": users, "item_id": "i24", "quantity": 1.0}),
            log[:60].assign(quantity=-1.0),
        ]
    )
    friends = pd.DataFrame({"user_id": users[1:], "followed_id": users[0]})

    def with_planted(day, rating):
        new_events = planted.assign(rating=float(rating))
        more = [
            pd.concat([old, dated(new, [day] * len(new))])
            for old, new in ((log, new_events), (follows, friends))
        ]
        return lists_after(monkeypatch, *more, models)

    before = lists_after(monkeypatch, log, follows, models)
    future, past = with_planted(200, 50), with_planted(23, 5)
    for label, rows in before.items():
        assert len(rows) > 30
        assert set(rows) <= set(future[label]), label
        assert not set(rows) <= set(past[label]), label


def test_a_friend_made_after_the_cut_is_not_known(rec):
    rec.load(dated(events("u:a fan1:b fan2:b friend:c u:c"), [0, 0, 0, 0, 9]))
    link = pd.DataFrame({"user_id": ["u"], "followed_id": ["friend"]})
    for day, recall in ((2, 1), (8, 0)):
        rec.load(dated(link, [day]), "follows", replace=True)
        assert rec.evaluate("social", cut="2026-01-05", n=1).set_index("model").recall["social"] == recall


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"split": "time"}, "needs times"),
        ({"split": "last", "folds": 3}, "--folds goes with --split kfold or random"),
        ({"split": "time", "folds": 3}, "such as --horizon 7d"),
        ({"horizon": "7"}, "a number and a unit"),
        ({"horizon": "0d"}, "a number and a unit"),
        ({"horizon": "1d", "split": "random"}, "--horizon goes with --split time"),
        ({"folds": 1}, "--folds 2 or more"),
        ({"test_share": 20}, "at most 0.9"),
        ({"cut": "2026-01-01", "test_share": 0.1}, "Give one of them"),
        ({"split": "weekly"}, "one of time, last, random, kfold"),
    ],
)
def test_options_that_cannot_work_are_refused(options, message):
    with pytest.raises(SqlrecError, match=message):
        folds(events("u:a,b"), **options)


@pytest.mark.parametrize(
    ("cut", "message"),
    [
        ("03/04/2026", "`cut` must be like"),
        ("0001-01-01T00:00+05:00", "`cut` must be like"),
        ("2020-01-01", "nothing to learn"),
        ("2030-01-01", "no user"),
    ],
)
def test_a_cut_that_divides_nothing_is_refused(rec, cut, message):
    rec.load(dated(events("u:a,b"), [0, 1]))
    with pytest.raises(SqlrecError, match=message):
        rec.evaluate("popular", cut=cut)
