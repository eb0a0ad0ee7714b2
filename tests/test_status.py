# ruff: noqa: F811
import re
import time

import pytest

from tests.shop import shop  # noqa: F401


def test_the_figures_equal_those_counted_by_hand(shop):
    shop.open("", "-n", 2)
    found = shop.status()
    # Of 11 rows, f fills the lists of u1 and u2, and both of u5's are popular items.
    assert {name: row["value"] for name, row in found.items()} == {
        "events": 16,
        "users": 6,
        "items": 6,
        "one_item_users": 2,
        "heaviest_users": 5,
        "commonest_items": pytest.approx(5 / 6),
        "items_missing_from_catalogue": 0,
        # The shop was loaded when the first test asked for it.
        "days_since_last_event": pytest.approx(0, abs=0.05),
        "recommendations": 11,
        "days_since_build": 0,
        "items_available": 6,
        "events_since_build": 0,
        "fallback_share": pytest.approx(4 / 11),
    }
    assert "u1 (5), u2 (4), u3 (3)" in found["heaviest_users"]["detail"]
    shop.build("-n", 1)
    assert shop.status()["changed_share"]["value"] == 0
    shop.load("item_id,available\nf,false\n", "--as", "items")
    assert shop.status()["fallback_share"]["value"] == pytest.approx(1 / 5)
    assert shop.warnings() == set()


def test_each_stage_says_what_to_do_next(shop):
    shop.load("item_id,title\na,Apple\n", "--as", "items")
    assert "sqlrec load" in shop.status()["events"]["fix"]
    shop.load("u1:a u2:b u3:c u4:a,b")
    found = shop.status()
    assert found["items_missing_from_catalogue"]["value"] == 2
    assert found["one_item_users"]["value"] == 3
    assert shop.warnings() == {"models", "one_item_users", "items_missing_from_catalogue"}
    assert "--as items" in shop.cli("status").out
    shop.build()
    assert "fallback_share" in shop.warnings()
    shop.load("u5:a,c")
    assert shop.status()["events_since_build"]["value"] == 2
    shop.configure("[rules]\nrepeats = true")
    assert {"events_since_build", "rules_changed"} <= shop.warnings()
    shop.build()
    assert not {"events_since_build", "rules_changed"} & shop.warnings()


def test_the_fixes_for_a_crawler_and_a_carrier_bag_work_as_printed(shop):
    rows = [f"u{n},{item},o{n}" for n in range(30) for item in ("kid's bag", f"i{n % 5}", f"i{n % 7}")]
    rows += [f"crawler,i{n},big" for n in range(60)]
    shop.load("user,item,order_id\n" + "\n".join(rows))
    shop.build()
    found = shop.status()
    assert found["commonest_items"]["value"] == pytest.approx(30 / 31)
    excluded = re.search(r"exclude_users = \[.*?\]", found["heaviest_users"]["fix"])[0]
    shop.configure(
        f"[rules]\n{excluded}\n" + re.search(r"exclude_items = \[.*?\]", found["commonest_items"]["fix"])[0]
    )
    shop.build()
    assert not {"heaviest_users", "commonest_items"} & shop.warnings()


def test_a_foreign_file_and_a_mistyped_year_are_noticed(shop):
    shop.load("user,item,time\nu1,a,2025-01-01\nu2,b,2025-01-01\n")
    shop.build()
    shop.load("user,item,time\nu1,x,2025-01-01\nu2,y,2099-01-01\n", "--replace")
    assert {"future_events", "events_since_build"} <= shop.warnings()
    shop.build()
    moved = shop.status()["changed_share"]
    assert (moved["value"], moved["level"]) == (1, "warning")


def test_baskets_with_no_users_have_a_status(shop):
    shop.load("order_id,item\n1,a\n1,b\n2,a\n")
    shop.build()
    found = shop.status()
    assert (found["users"]["value"], found["baskets"]["value"], found["recommendations"]["value"]) == (
        0,
        2,
        0,
    )


def test_orders_that_each_user_numbers_from_one_are_separate_baskets(shop):
    shop.load("user,order,item\nu1,1,a\nu1,2,b\nu2,1,a\nu3,1,c\n")
    found = shop.status()
    assert (found["baskets"]["value"], found["commonest_items"]["value"]) == (4, 0.5)


def test_a_scheduler_hears_that_events_have_stopped_and_results_are_stale(shop, monkeypatch):
    shop.open("", "-n", 1)
    shop.configure('[guards]\nignore = ["fallback_share"]')
    shop.cli("status", "--strict")
    now = time.time()
    monkeypatch.setattr(time, "time", lambda: now + 2.5 * 86_400)
    assert shop.warnings() == {"days_since_build"}
    monkeypatch.setattr(time, "time", lambda: now + 4 * 86_400)
    assert shop.status()["days_since_last_event"]["value"] == pytest.approx(4, abs=0.05)
    assert "days_since_last_event, days_since_build" in shop.cli("status", "--strict", ok=False).err
