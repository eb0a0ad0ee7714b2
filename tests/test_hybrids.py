from itertools import combinations_with_replacement
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sqlrec
from sqlrec.errors import SqlrecError
from sqlrec.models.item_knn import ItemKnn
from sqlrec.models.shared.thresholds import best_thresholds
from tests.helpers import events

CONFIG = """
[models.views]
model = "item-knn"
similarity = "confidence"
event_types = ["view"]

[models.buys]
model = "item-knn"
similarity = "confidence"
event_types = ["buy"]

[models.both]
model = "ensemble"
members = ["views", "buys"]
"""
# After a, views give b 3/4, c 2/4 and d 1/4; purchases give d 3/4 and c 2/4.
VIEWS = "me:a v1:a,b,c,d v2:a,b,c v3:a,b"
BUYS = "me:a p1:a,d,c p2:a,d,c p3:a,d"
DAY = 86400


@pytest.fixture
def shop():
    Path("sqlrec.toml").write_text(CONFIG)
    log = pd.concat([events(VIEWS).assign(event="view"), events(BUYS).assign(event="buy")])
    # 2026-01-31 is the last day. `me` came 30 days before it, and was last seen 10 days before it.
    days_ago = (log.user_id == "me") * log.event.map({"view": 30, "buy": 10})
    with sqlrec.connect(":memory:") as rec:
        rec.load(log.assign(timestamp=1_769_817_600 - DAY * days_ago))
        yield rec


def listed(rec, user="me"):
    stored = rec.query(
        f"select * from recommendations where user_id = '{user}' and source <> 'popular' order by rank"
    )
    live = rec.recommend(user, where="true").query("source != 'popular'")
    rows = [list(zip(each.item_id, each.score.round(4), each.source, strict=True)) for each in (stored, live)]
    assert rows[0] == rows[1]
    return rows[0]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"weights": [1, 2]}, [("d", 2.3333, "buys"), ("c", 2, "buys"), ("b", 1, "views")]),
        (
            {"method": "reciprocal-rank", "weights": [3, 1]},
            [("b", 3, "views"), ("c", 2, "views"), ("d", 2, "views")],
        ),
        (
            {"method": "reciprocal-rank", "rank_offset": 1},
            [("d", 0.75, "buys"), ("c", 0.6667, "views"), ("b", 0.5, "views")],
        ),
        ({"method": "votes"}, [("c", 2, "views"), ("d", 2, "views"), ("b", 1, "views")]),
    ],
)
def test_an_ensemble_merges_views_and_purchases_as_worked_on_paper(shop, settings, expected):
    shop.build(model="both", settings=settings)
    assert listed(shop) == expected


def test_a_boost_applies_once(shop):
    Path("sqlrec.toml").write_text(CONFIG + "[rules]\nboost = \"case when item_id = 'b' then 5 else 1 end\"")
    shop.build(model="both", settings={"weights": [1, 2]})
    assert listed(shop) == [("b", 5, "views"), ("d", 2.3333, "buys"), ("c", 2, "buys")]


def test_an_ensembles_neighbours_are_its_members_merged(shop):
    shop.build(model="both", settings={"weights": [1, 2]})
    found = shop.similar("a")
    assert dict(zip(found.similar_id, found.score, strict=True)) == pytest.approx(
        {"d": 7 / 3, "c": 2, "b": 1}
    )


def test_nested_hybrids_fit_a_member_once_and_name_it(shop, monkeypatch):
    fitted, fit = [], ItemKnn.fit
    monkeypatch.setattr(ItemKnn, "fit", lambda self, *rest: fitted.append(self.name) or fit(self, *rest))
    shop.build(model="switch", settings={"members": ["both", "buys"], "thresholds": [3]})
    assert fitted == ["views", "buys"]
    assert [(item, source) for item, _, source in listed(shop)] == [
        ("c", "views"),
        ("d", "buys"),
        ("b", "views"),
    ]
    assert listed(shop, "p1") == []
    assert {source for _, _, source in listed(shop, "v3")} == {"views"}


@pytest.mark.parametrize(
    ("by", "reached", "not_reached"),
    [
        ("history", 1, 2),
        ("days-since-first", 30, 30.5),
        ("days-since-last", 10, 11),
        ("date", "2026-01-31", "2026-02-01"),
    ],
)
def test_a_switch_moves_on_at_its_threshold(shop, by, reached, not_reached):
    settings = {"members": ["views", "buys"], "by": by}
    shop.build(model="switch", settings=settings | {"thresholds": [reached]})
    assert listed(shop) == [("d", 0.75, "buys"), ("c", 0.5, "buys")]
    shop.build(model="switch", settings=settings | {"thresholds": [not_reached]})
    assert listed(shop) == [("b", 0.75, "views"), ("c", 0.5, "views"), ("d", 0.25, "views")]


def test_by_default_a_newcomer_gets_content_and_a_new_item_has_neighbours(shop):
    shop.load(pd.DataFrame({"item_id": ["a", "new"], "title": ["wool hat", "wool coat"]}), "items")
    Path("sqlrec.toml").write_text(CONFIG + '[rules]\nhide = "all"')
    shop.build(model="switch")
    assert [(item, source) for item, _, source in listed(shop)] == [("new", "content")]
    assert [(item, source) for item, _, source in listed(shop, "v2")] == [("d", "item-knn")]
    assert shop.recommend(item="a").source[0] == "content"
    assert shop.similar("new").similar_id[0] == "a"


def test_a_switch_learns_where_its_second_member_starts_to_win(rec, caplog):
    # After up to four items of their club, people take the hit. After more, they stay with the club.
    rows = []
    for user, club in enumerate(np.random.default_rng(0).integers(0, 6, 600)):
        length = 1 + user % 8
        items = [f"c{club}-{(user // 8 + step) % 9}" for step in range(length + 1)]
        items[-1] = "hit" if length <= 4 else items[-1]
        rows += [(f"u{user}", item, 1_700_000_000 + step * DAY) for step, item in enumerate(items)]
    rows += [(f"once{user}", "hit", 1_700_000_000) for user in range(300)]
    settings = {"members": "popular,item-knn", "thresholds": "auto"}
    with caplog.at_level("INFO", "sqlrec"):
        rec.build(
            pd.DataFrame(rows, columns=["user_id", "item_id", "timestamp"]), model="switch", settings=settings
        )
    assert "item-knn from 5." in caplog.text
    assert [rec.recommend(user).source[0] for user in ("u2", "u3")] == ["popular", "item-knn"]


def test_with_too_few_users_a_learning_switch_keeps_its_default(shop, caplog):
    with caplog.at_level("INFO", "sqlrec"):
        shop.build(model="switch", settings={"members": "views,buys", "thresholds": "auto"})
    assert "too little to validate on" in caplog.text
    assert "buys from 3." in caplog.text


@pytest.mark.parametrize("seed", range(8))
def test_learned_thresholds_are_the_best_of_all_choices(seed):
    gains = np.random.default_rng(seed).random((2 + seed % 3, 7))
    best = max(
        combinations_with_replacement(range(7 + 1), len(gains) - 1),
        key=lambda starts: gains[np.searchsorted(starts, range(7), "right"), range(7)].sum(),
    )
    assert best_thresholds([dict(enumerate(each)) for each in gains]) == list(best)


def test_without_a_catalogue_the_default_switch_uses_a_single_item(shop):
    shop.build(model="switch")
    assert {source for _, _, source in listed(shop)} == {"item-knn"}


@pytest.mark.parametrize(
    ("model", "settings", "message"),
    [
        ("both", {"members": "views,both"}, "both > both"),
        ("ensemble", {"members": "views,byus"}, 'Did you mean "buys"'),
        ("both", {"weights": [1]}, "for each member: views, buys"),
        ("both", {"weights": [1, -1]}, "for each member"),
        ("switch", {"members": "views"}, "two or more"),
        ("switch", {"members": "views,buys,both", "thresholds": "5,2"}, "rising order"),
        ("switch", {"by": "date", "thresholds": "auto"}, "only with by = history"),
        ("switch", {"thresholds": "nan"}, "1 number"),
        ("switch", {"by": "date", "thresholds": "soon"}, "such as 2026-12-01"),
    ],
)
def test_mistakes_name_their_fix(shop, model, settings, message):
    with pytest.raises(SqlrecError, match=message):
        shop.build(model=model, settings=settings)


@pytest.mark.parametrize("kind", ["svd", "nmf"])
def test_a_member_with_no_events_is_named_and_adds_nothing(shop, kind, caplog):
    Path("sqlrec.toml").write_text(CONFIG + f'[models.idle]\nmodel = "{kind}"\nevent_types = ["share"]')
    shop.build(model="both", settings={"members": ["idle", "buys"]})
    assert "idle, a member of both, has no events" in caplog.text
    assert listed(shop) == [("d", 1, "buys"), ("c", 0.6667, "buys")]


def test_a_hybrids_explanation_adds_up_to_its_score(shop):
    shop.build(model="switch", settings={"members": ["popular", "both"], "thresholds": [1]})
    assert shop.explain("me", "c").contribution.sum() == pytest.approx(4 / 3)


def test_an_ensemble_predicts_the_weighted_mean_of_the_members_that_can(rec):
    rec.load(events("u1:a=5,b=3 u2:a=4,b=2,c=5 u3:a=1,b=4,c=1"))
    rec.build(model=["svd", "item-knn"])
    rec.build(model="ensemble", settings={"members": "svd,popular,item-knn", "weights": "3,9,1"})
    svd, knn, merged = (
        rec.predict("u1", "c", model=name).prediction.item() for name in ("svd", "item-knn", "ensemble")
    )
    assert svd != pytest.approx(knn)
    assert merged == pytest.approx((3 * svd + knn) / 4)


def test_the_default_ensemble_works_on_baskets_with_no_users(rec):
    rec.build(events("1:a,b 2:a,b 3:c,d").rename(columns={"user_id": "basket_id"}), model="ensemble")
    assert rec.recommend(item="a").loc[0, ["item_id", "source"]].tolist() == ["b", "item-knn"]
