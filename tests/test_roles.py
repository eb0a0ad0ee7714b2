"""What each type of event means with no settings. Under `popular`, an item's score is its number of users."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sqlrec
from sqlrec.errors import SqlrecError
from tests.helpers import events
from tests.test_typed_events import log

ROOT = Path(__file__).parent.parent
SHOP = log(
    "ann seen view 0 / ann carted add_to_cart 0 / ann bought purchase 0 / ann shown view_item_list 0 / "
    "bob seen purchase 0 / bob carted purchase 0 / bob bought purchase 0 / bob shown purchase 0"
)


def items(rec, user, **options):
    return list(rec.recommend(user, **options).item_id)


def test_every_name_in_the_manual_gets_its_role_however_it_is_written(rec, caplog):
    page = (ROOT / "docs/events.md").read_text().split("## Event types")[1].split("###")[0]
    rows = re.findall(r"^\| `(\w+)` \|.*\| (.*) \|$", page, re.MULTILINE)
    roles = {name: role for role, names in rows for name in names.split(", ")}
    in_sql = re.findall(r"in \(\n(.*?)\) then", (ROOT / "sql/macros/roles.sql").read_text(), re.DOTALL)
    assert set(roles) == set(re.findall(r"'(\w+)'", " ".join(in_sql)))
    roles |= {"Order Completed": "purchase", "AddToCart": "intent", "view_item": "browsing", "poke": None}
    rec.build(pd.DataFrame({"user": "u", "item": list(roles), "event": list(roles)}), model="popular")
    assert dict(rec.store().engine.rows("select event, role from sqlrec_popular__types").values) == roles
    assert "not known, so they count as interest in the item: poke." in caplog.text


def test_only_a_purchase_hides_an_item_in_a_shop(rec, caplog):
    caplog.set_level("INFO")
    rec.build(SHOP, model="item-knn")
    assert "purchase 5 (purchase), add_to_cart 1 (intent)" in caplog.text
    assert "The target is purchase." in caplog.text
    stored = rec.query("select item_id from recommendations where user_id = 'ann'").item_id
    assert set(stored) == set(items(rec, "ann")) == {"seen", "carted", "shown"}


@pytest.mark.parametrize(
    ("config", "listed"),
    [
        ('[rules]\nhide = "all"', {"shown"}),
        ('[events]\ntarget = "all"', {"shown"}),
        ('[events]\ntarget = "ADD_TO_CART"', {"seen", "bought", "shown"}),
        ('[events]\nroles = { view = "purchase" }', {"carted", "shown"}),
        ('[events]\nroles = { purchase = "browsing" }', {"shown"}),
        ("[events]\nevent_weights = { view_item_list = 1 }\n[rules]\nhide = 'all'", set()),
    ],
)
def test_settings_decide_what_is_hidden(config, listed):
    Path("sqlrec.toml").write_text(config)
    with sqlrec.connect(":memory:") as rec:
        rec.build(SHOP, model="popular")
        assert set(items(rec, "ann")) == listed


def test_an_item_comes_back_by_the_time_of_its_purchase_and_a_dislike_never_does():
    Path("sqlrec.toml").write_text("[rules]\nrepeat_after_days = 30")
    rows = log("u tea buy 0 / u tea view 50 / u jam buy 40 / u egg dislike 0 / v egg buy 0")
    with sqlrec.connect(":memory:") as rec:
        rec.build(rows, model="popular")
        assert items(rec, "u") == ["tea"]
        assert set(items(rec, "u", repeats=True)) == {"tea", "jam"}


#: One user's events on an item, a day apart: whether it counts as theirs, and whether it is hidden from them.
STORIES = {
    "view": (True, False),
    "impression": (False, False),
    "view purchase": (True, True),
    "view purchase refund": (False, True),
    "purchase purchase refund": (True, True),
    "refund purchase": (True, True),
    "purchase refund view": (False, True),
    "dislike view": (False, True),
    "dislike purchase": (True, True),
    "view cart remove_from_cart": (False, True),
    "cart remove_from_cart view": (True, False),
    "wishlist cart remove_from_wishlist": (True, False),
    "cart purchase remove_from_cart": (True, True),
}


def test_a_negative_event_undoes_what_came_before_it(rec):
    rows = [
        ("ann", story, event, pd.Timestamp("2026-01-01") + pd.Timedelta(days=day))
        for story in STORIES
        for day, event in enumerate(story.split())
    ]
    rows += [("bob", story, "view", pd.Timestamp("2026-01-01")) for story in STORIES]
    rec.build(pd.DataFrame(rows, columns=["user", "item", "event", "timestamp"]), model="popular", n=20)
    users, listed = rec.recommend("bob").set_index("item_id").score, items(rec, "ann")
    assert {story: (users[story] == 2, story not in listed) for story in STORIES} == STORIES


def test_a_first_dislike_after_the_build_counts_at_once(rec):
    rec.build(log("u a view 0 / u b view 0 / v a view 0 / w c view 0"), model="item-knn")
    rec.load(log("v a dislike 1"))
    assert set(rec.recommend("v").source) == {"popular"}
    assert "the user disliked" in rec.explain("v", "a").summary[0]


@pytest.mark.parametrize("model", ["auto", "item-knn", "user-knn", "popular", "ease", "svd", "bigrams"])
def test_neither_negative_events_nor_low_ratings_promote_an_item(rec, model):
    typed = "a bad dislike / b bad dislike / c bad refund / d bad remove_from_cart / a good purchase / b good purchase"
    rec.build(log(f"{typed} / e other purchase", "user item event"), model=model)
    assert items(rec, "e") == ["good"]
    rec.load(events("ann:a=5,good=5,bad=1 bob:a=5,bad=1 cat:a=5,bad=1 me:a=5"), replace=True)
    rec.build()
    assert items(rec, "me") == ["good"]


@pytest.mark.parametrize("settings", [{"similarity": "pearson", "threshold": -1}, {"weighting": "rating"}])
def test_measures_that_read_ratings_still_count_only_likes_as_together(rec, settings):
    rec.build(events("u:a=5,b=4,c=1 v:a=1,b=2,c=5 w:a=2,b=1,c=4"), model="item-knn", settings=settings)
    pair = rec.query("from similar_items where item_id = 'a' and similar_id = 'b'").iloc[0]
    assert (pair.together, pair.confidence) == (1, 1)


@pytest.mark.parametrize(("code", "is_code"), [(0, True), (-1, True), (1, False)])
def test_a_code_for_not_rated_is_no_dislike(rec, code, is_code):
    rows = events(f"u:a={code},b={code},c=7 v:a={code},b=10 w:b={code},c=10 x:d=9")
    rec.build(rows, model="item-knn")
    assert ("a" in items(rec, "x")) == is_code
    assert (rec.predict("x", "b").prediction[0] > 7) == is_code


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"event_types": "like,comment"}, r"names comment.*COMMENT CREATED \(1\), LIKE \(1\)"),
        ({"target": "buy"}, "target names buy"),
        ({"target": "hide"}, "must be a positive type"),
    ],
)
def test_a_type_that_cannot_be_meant_is_refused(rec, settings, message):
    rows = events("u:a,b,c").assign(event=["LIKE", "COMMENT CREATED", "hide"])
    with pytest.raises(SqlrecError, match=message):
        rec.build(rows, model="popular", settings=settings)


def test_only_target_events_are_hits(rec):
    rec.load(SHOP)
    test = log("ann seen purchase 1 / ann other view 1 / ann carted view 1")
    assert rec.evaluate("popular", test=test).recall[0] == 1


@pytest.mark.parametrize("more", [{}, {"half_life_days": 1}])
def test_type_weights_count_in_the_history_and_not_in_what_is_similar(rec, more):
    rows = log("u a comment 1 / u b view 1 / v a view 1 / w a view 1 / w b view 1 / me b like 1")
    rec.build(rows, model="item-knn", settings={"event_weights": {"comment": 5, "like": 3}} | more)
    np.testing.assert_allclose(rec.recommend("me").score, [3 * 2 / 3], rtol=1e-6)


def test_type_weights_count_in_what_a_neighbor_has_and_not_in_who_is_similar(rec):
    rows = log("u a view 1 / u b comment 1 / me a like 1")
    rec.build(rows, model="user-knn", settings={"event_weights": {"comment": 5, "like": 3}})
    np.testing.assert_allclose(rec.recommend("me").score, [5 / 2**0.5], rtol=1e-6)
