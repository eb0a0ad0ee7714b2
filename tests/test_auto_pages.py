"""auto answers each page's own question: a cart, a product page, a live session and tomorrow's news."""

import json
import logging

import numpy as np
import pandas as pd
import pytest

from sqlrec.models.auto import validation

START, DAY = 1_600_000_000, 86_400
COLUMNS = ["user_id", "item_id", "timestamp", "basket_id"]


@pytest.fixture(autouse=True)
def _validate_small_logs(monkeypatch, caplog):
    monkeypatch.setattr(validation, "LEAST_INTERACTIONS", 500)
    monkeypatch.setattr(validation, "LEAST_USERS", 40)
    monkeypatch.setattr(validation, "ROLLING_FOLDS", (2,))
    caplog.set_level(logging.INFO, "sqlrec")


def test_a_cart_and_a_product_page_get_the_rest_of_the_kit_and_not_this_weeks_hit(rec, caplog):
    # A household buys the same four kits, one to a basket, so only baskets tell those kits apart.
    random = np.random.default_rng(0)
    rows = []
    for user in range(150):
        for kit in range(user % 5 * 4, user % 5 * 4 + 4):
            day = int(random.integers(100))
            rows += [(f"u{user}", f"kit{kit}{part}", START + DAY * day, f"{user}-{kit}") for part in "abc"]
        rows.append((f"u{user}", "hit", START + DAY * int(random.integers(85, 100)), f"{user}-hit"))
    rec.build(pd.DataFrame(rows, columns=COLUMNS))
    assert "The blend for carts" in caplog.text
    for kit in (2, 19):
        assert rec.recommend(item=[f"kit{kit}a", f"kit{kit}c"]).item_id[0] == f"kit{kit}b"
        similar = rec.similar(f"kit{kit}c").similar_id
        assert set(similar[:2]) == {f"kit{kit}a", f"kit{kit}b"}
        assert "hit" not in set(similar)


def test_the_items_of_a_visit_lead_the_list_of_a_customer_with_a_long_history(rec):
    # The regular has five items that go with "old". Only the item of the visit goes with "new".
    baskets = [[f"own{n}", "old"] for n in range(5)] + [["viewed", "new"]] * 2
    rows = [(f"u{n}", item, START, f"b{n}") for n, basket in enumerate(baskets) for item in basket]
    rows += [("regular", f"own{n}", START, "r") for n in range(5)]
    weights = {"weights": {"graph": 1}, "cart_weights": {"together": 1}}
    rec.build(pd.DataFrame(rows, columns=COLUMNS), settings=weights)
    assert rec.recommend("regular", n=1).item_id.tolist() == ["old"]
    assert rec.recommend("regular", item="viewed", n=2).item_id.tolist() == ["new", "old"]


def test_a_visit_is_completed_as_a_basket_whether_it_is_asked_or_loaded(rec):
    # Buyers of "viewed" have "hit" more often, but only "match" is in the same basket.
    baskets = [("u0", "viewed match"), *[(f"u{n}", item) for n in range(1, 9) for item in ("viewed", "hit")]]
    baskets += [("regular", "own"), ("v", "own hit")]
    rows = [(user, item, START, f"b{n}") for n, (user, items) in enumerate(baskets) for item in items.split()]
    weights = {"weights": {"graph": 1}, "cart_weights": {"together": 1}}
    rec.build(pd.DataFrame(rows, columns=COLUMNS), settings=weights)
    asked = rec.recommend("regular", item="viewed", n=2)
    assert asked[["item_id", "reason"]].values.tolist() == [["match", "viewed"], ["hit", "viewed"]]
    rec.load(pd.DataFrame([("regular", "viewed", START + 1, "later")], columns=COLUMNS))
    assert rec.recommend(["regular", "v"], n=2).score[:2].tolist() == pytest.approx(asked.score.tolist())


def test_a_cart_of_one_item_that_was_loaded_after_the_build_gets_what_is_like_it(rec):
    rec.load(pd.DataFrame({"item_id": list("abc"), "title": ["hat", "hat", "mug"]}), "items")
    rows = [("u1", "a", START, 1), ("u1", "b", START, 1), ("u2", "a", START, 2), ("u2", "c", START, 2)]
    rec.build(pd.DataFrame(rows, columns=COLUMNS))
    rec.load(pd.DataFrame({"item_id": ["late"], "title": ["mug"]}), "items")
    assert rec.recommend(item="late", n=1)[["item_id", "source"]].values.tolist() == [["c", "auto"]]


def test_a_log_of_sessions_is_validated_on_the_next_step_of_later_ones(rec, caplog):
    starts = np.random.default_rng(0).integers(0, 40, 300)
    rows = [
        (f"s{session}", f"i{(start + step) % 40}", START + 3_600 * session + 60 * step)
        for session, start in enumerate(starts)
        for step in range(4)
    ]
    rec.build(pd.DataFrame(rows, columns=COLUMNS[:3]))
    # The last 12% are 36 sessions, and each goes on three times.
    assert "108 users (the next step of later sessions" in caplog.text
    first = rec.query("select user_id, item_id from recommendations where rank = 1").set_index("user_id")
    assert [first.item_id[f"s{n}"] for n in range(300)] == [f"i{(start + 4) % 40}" for start in starts]
    assert [rec.recommend(item=items).item_id[0] for items in (["i5", "i20"], ["i20", "i5"])] == ["i21", "i6"]


def test_news_is_validated_on_the_next_day_and_lists_hold_fresh_stories(rec, caplog):
    # Four stories come out each day. Older ones had more readers, and none is read after its second day.
    random = np.random.default_rng(0)
    rows = [
        (f"u{user}", f"{day}-{story}", START + int(DAY * (day + random.uniform(0, 2))))
        for day in range(30)
        for story in range(4)
        for user in random.choice(200, 60 - day, replace=False)
    ]
    log = pd.DataFrame(rows, columns=COLUMNS[:3]).query(f"timestamp < {START + 30 * DAY}")
    settings = json.loads(rec.build(log, n=3).settings[0])
    assert "2 fold(s) of 1d" in caplog.text
    assert settings["trend_days"] == 1
    days = rec.query("select item_id from recommendations").item_id.str.split("-").str[0].astype(int)
    assert (days >= 28).mean() > 0.9
