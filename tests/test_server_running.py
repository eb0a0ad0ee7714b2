"""The server as its users run it: as a process that may be killed, on PostgreSQL, and in a browser."""

import shutil
import signal
from pathlib import Path

import duckdb
import pandas as pd
import pytest

import sqlrec
from benchmarks import serve_soak
from benchmarks.http_server import sqlrec_server
from tests.helpers import events
from tests.server_helpers import DB, serving, until
from tests.servers import postgres  # noqa: F401

ORDERS = (
    events("1:10,11 2:10,11 3:20,21 4:20,21 5:10 6:30 7:30 8:30 9:30")
    .astype(int)
    .assign(timestamp=pd.Timestamp("2026-01-01"))
)
SCRIPT = "<img src=x onerror=alert(1)>"


@pytest.mark.slow
def test_mixed_load_with_two_builds_and_a_kill_loses_no_event_and_fails_no_request(sample):
    assert serve_soak.soak(sample / "events.csv", seconds=3, folder=Path.cwd()) == []


@pytest.mark.slow
def test_sigterm_logs_what_was_shown_and_ends_quietly(cli):
    with sqlrec.connect(DB) as rec:
        rec.build(ORDERS, model="item-knn", n=2)
    with sqlrec_server(Path.cwd()) as server:
        server.ask("/v1/recommend?user=5")
        server.process.terminate()
        assert server.process.wait() == -signal.SIGTERM
    assert server.log.read_text().count("\n") == 1
    cli("build")
    assert cli("query", "select count(*) as shown from impressions", "--format", "json").rows == [
        {"shown": 2}
    ]


def check_source(connect, first, second):
    """Two servers on ORDERS, which is a table of the user's own, with whole numbers as ids."""
    event = {"event_id": "a", "user_id": 5, "item_id": "20"}
    assert first.listed(user=5) == ["11", "30"]
    assert (first.tell(event)["accepted"], second.tell(event)["accepted"]) == (1, 0)
    assert second.listed(user=5) == ["21", "11"]
    assert "type bigint" in first.post("/v1/events", json=[{"user_id": "ann", "item_id": 10}]).json()["error"]
    assert first.listed(user="ann", item=[20]) == ["21", "30"]
    assert first.post("/v1/rank", json={"user": 5, "items": ["no number", 10]}).is_success
    until(lambda: not first.service.shown)
    first.tell({"item_id": 21, "available": False}, to="items")
    assert second.listed(user=5) == ["11", "30"]
    for run_id in (2, 3):
        with connect() as rec:
            assert rec.build().events.item() == len(ORDERS) + 1
            assert 21 not in set(rec.recommend(5).item_id)
        for server in (first, second):
            server.wait_for_run(run_id)
            assert server.listed(user=5) == ["11", "30"]
    second.tell({"user_id": 77, "item_id": 10})
    assert first.listed(user=77)[0] == "11"
    until(lambda: not first.service.shown)
    with connect() as rec:
        rec.forget(77)
        for table in ("live_events", "impressions"):
            assert set(rec.query(f"select user_id from {table}").user_id.dropna().astype(int)) == {5}
    assert first.listed(user=77) == second.listed(user=77) == ["30", "10"]


def check_posted_and_written(connect, db, write):
    """`write` runs an INSERT on ORDERS' table."""
    bought = [{"user_id": user, "item_id": 20, "timestamp": "2026-01-01"} for user in (5, None)]
    with connect() as rec:
        rec.build(model="item-knn", n=2)
    with serving(db) as client:
        client.tell(*bought)
    write("insert into orders values (5, 20, '2026-01-01'), (null, 20, '2026-01-01')")
    with serving(db) as client:
        once = client.ask("recommend", user=5)["items"]
        # A return on the same day is another event. It would leave one of two purchases standing.
        client.tell(bought[0] | {"quantity": -1})
        assert (once[0]["item_id"], client.listed(user=5)) == ("21", ["11", "30"])
    with connect() as rec:
        assert rec.status().set_index("name").value["events"] == len(ORDERS) + 3
        assert rec.build().events.item() == len(ORDERS) + 3


@pytest.mark.slow
def test_an_event_that_is_posted_and_then_written_to_the_source_table_counts_once():
    def write(statement):
        with duckdb.connect(DB) as connection:
            connection.execute(statement)

    with duckdb.connect(DB) as connection:
        connection.from_df(ORDERS).create("orders")
    check_posted_and_written(lambda: sqlrec.connect(DB, source="orders"), DB, write)


@pytest.mark.postgres
def test_so_it_does_on_postgresql(postgres):  # noqa: F811
    postgres.put("orders", ORDERS)
    check_posted_and_written(lambda: postgres.connect(source="orders"), postgres.url, postgres.sql)


@pytest.mark.slow
def test_a_source_table_in_duckdb_is_left_alone_and_posted_events_count_beside_it():
    with duckdb.connect(DB) as connection:
        connection.from_df(ORDERS).create("orders")
    with sqlrec.connect(DB, source="orders") as rec:
        rec.build(model="item-knn", n=2)
    with serving() as first, serving() as second:
        check_source(lambda: sqlrec.connect(DB), first, second)


@pytest.mark.postgres
def test_servers_on_postgresql_share_events_stock_and_results(postgres):  # noqa: F811
    postgres.put("orders", ORDERS)
    with postgres.connect(source="orders") as rec:
        rec.build(model="item-knn", n=2)
    with serving(postgres.url) as first, serving(postgres.url) as second:
        check_source(postgres.connect, first, second)
        assert postgres.sql("select count(*) from sqlrec.sqlrec_journal_events where user_id = '77'") == [
            (0,)
        ]
        postgres.sql("insert into orders values (88, 10, '2026-01-02')")
        assert first.listed(user=88)[0] == "11"
        # As when the database restarts.
        ours = "datname = current_database() and application_name = 'sqlrec'"
        postgres.sql(f"select pg_terminate_backend(pid) from pg_stat_activity where {ours}")
        assert first.listed(user=88)[0] == "11"
        until(lambda: first.post("/v1/events", json=[{"user_id": 88, "item_id": 11}]).is_success)


@pytest.mark.browser
@pytest.mark.parametrize("width", [1280, 375])
def test_a_merchandiser_can_look_into_lists_in_the_console(width):
    from playwright.sync_api import expect, sync_playwright

    Path("sqlrec.toml").write_text(
        '[placements.cheap]\nwhere = "cost <= params.most"\nparams = { most = "number" }'
    )
    items = {
        "item_id": [10, 11, 20, 21, 30],
        "title": ["Tea", SCRIPT, "Bread", "Jam " * 40, "Egg"],
        "cost": range(5),
    }
    with sqlrec.connect(DB) as rec:
        rec.load(pd.DataFrame(items), "items")
        rec.build(ORDERS, model="item-knn", n=2)
    with sqlrec_server(Path.cwd(), "--api-key", "open-sesame") as server, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(
            viewport={"width": width, "height": 800}
        )
        addresses, errors = [], []
        page.on("request", lambda request: addresses.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))

        def names(heading):
            return page.locator("#lists section", has_text=heading).locator(".name")

        def find(text):
            page.get_by_role("searchbox").fill(text)
            return page.locator("#found li", has_text=text).first

        page.goto(server.url)
        page.get_by_label("API key").fill("open-sesame")
        page.keyboard.press("Enter")
        expect(page.locator("#runs")).to_contain_text("1 (live)")
        expect(names("For a new visitor")).to_have_text(["Egg", "Tea"])
        find("5").get_by_role("button").click()
        expect(names("For user 5")).to_have_text([SCRIPT, "Egg"])
        expect(page.locator("#lists")).to_contain_text("because of Tea")
        page.get_by_label("most").fill("2")
        page.keyboard.press("Enter")
        expect(names("Placement: cheap")).to_have_text([SCRIPT, "Bread"])
        find("Tea").get_by_role("button", name="Why?").click()
        expect(page.locator("#why")).to_contain_text("In cheap: 10 (Tea) is not listed")
        find("Bread").get_by_role("button", name="+ Cart").click()
        expect(names("with this cart").first).to_contain_text("Jam")
        names("with this cart").first.click()
        expect(names("Similar to Jam").first).to_have_text("Bread")
        assert page.locator("img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        page.goto(f"{server.url}/docs")
        expect(page.locator("section", has_text="POST /v1/events")).to_contain_text("event_id")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert [address for address in addresses if not address.startswith(server.url)] == errors == []
    assert "open-sesame" not in server.log.read_text()
