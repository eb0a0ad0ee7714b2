"""The HTML report."""

import html
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

from sqlrec.errors import SqlrecError
from tests.helpers import events, random_events

TITLE = '<img src=x onerror="document.title=1"> Fish & {{ chips }} </li>'


@pytest.fixture
def report(rec):
    log = random_events(0)
    rec.load(log.assign(user_id="<b>" + log.user_id))
    items = sorted(set(log.item_id))
    rec.load(pd.DataFrame({"item_id": items, "title": [f"{TITLE} {item}" for item in items]}), "items")
    table = rec.evaluate("item-knn", settings={"similarity": "support,cosine"}, report="report.html")
    return Path("report.html").resolve(), table


def test_titles_stay_text_and_users_are_numbered(report):
    page = report[0].read_text(encoding="utf-8")
    assert "<img" not in page
    assert "<b>" not in html.unescape(page)
    assert "<h3>User 5</h3>" in page
    assert TITLE in html.unescape(page)


def test_the_page_opens_with_a_plain_sentence_and_shows_the_lists_that_are_served(rec):
    rec.build(events("u1:tea,cup,jam u2:tea,cup u3:cup,jam u4:egg,ham u5:egg,ham u6:egg"), model="item-knn")
    rec.evaluate(test=events("u2:jam,ham u6:ham u1:egg u3:new"), n=1, report="report.html")
    page = Path("report.html").read_text(encoding="utf-8")
    assert (
        "For 75% of users, the top 1 from item-knn held something that they went on to choose, against 25%"
        in page
    )

    def titles(section):
        return re.findall(r"<bdi>(\w+)</bdi>", page.split(f'id="{section}"')[1].split("</section>")[0])

    assert titles("pages") == ["cup", *rec.similar("cup").similar_id]
    assert titles("carts") == ["ham", "jam", *rec.recommend(item=["ham", "jam"]).item_id]


def test_one_user_and_one_item_still_make_a_page(rec):
    rec.load(events("u:a"))
    rec.evaluate("item-knn", test=events("u:b"), report="report.html")
    assert "too few to tell models apart" in Path("report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("path", "message"), [("events.csv", "ends in .html"), ("nowhere/r.html", "no folder")]
)
def test_a_bad_path_is_refused_before_any_work(rec, path, message):
    with pytest.raises(SqlrecError, match=message):
        rec.evaluate(report=path)


@pytest.mark.browser
def test_the_page_in_a_browser(report):
    from playwright.sync_api import sync_playwright

    path, table = report
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        requested, complaints = [], []
        page.on("request", lambda request: requested.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.goto(path.as_uri())
        assert (requested, complaints, page.title()) == ([path.as_uri()], [], "sqlrec evaluation")
        assert page.locator("#accuracy tbody td:nth-of-type(5)").all_inner_texts() == [
            f"{x:.4f}" for x in table.ndcg
        ]
        # The rows are best first, and the dots are drawn last first.
        heights = [dot.bounding_box()["y"] for dot in page.locator("#coverage circle").all()]
        assert len(heights) == 3
        assert heights == sorted(heights, reverse=True)
        assert page.locator("#history polyline").count() == 3
        head, tail = (page.locator(f"#popularity .{part}").bounding_box() for part in ("head", "tail"))
        assert head["width"] < tail["width"]
        assert head["height"] > tail["height"] > 0
        assert page.locator("#users .user").count() == 5
        assert all(text.startswith(TITLE) for text in page.locator("#users li").all_inner_texts())
        for user in page.locator("#users .user").all():
            held_out = set(user.locator("ol").nth(1).locator("li").all_inner_texts())
            listed = user.locator("ol.ranked li").all_inner_texts()
            assert user.locator("li.hit").all_inner_texts() == [text for text in listed if text in held_out]
        assert page.locator("#pages .page").count() == page.locator("#carts .page").count() == 4
        assert page.locator("#carts .page").first.locator(".own li").count() == 2
        page.set_viewport_size({"width": 380, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") <= 380
