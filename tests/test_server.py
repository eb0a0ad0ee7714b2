"""`sqlrec serve` on a shop that is small enough to work out on paper."""

import shutil
import socket
import stat
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import duckdb
import pandas as pd
import pytest

import sqlrec
from sqlrec.commands.live.quick import QuickSession
from tests.helpers import events
from tests.server_helpers import DB, ITEMS, SHOP, query, serving, until

KEY = "a-key-for-tests"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    path = tmp_path_factory.mktemp("shop") / DB
    with sqlrec.connect(path) as rec:
        rec.load(ITEMS.assign(title=ITEMS.item_id.str.title()), "items")
        rec.build(events(SHOP), model="item-knn", n=2)
    return path


@pytest.fixture
def shop(built):
    return Path(shutil.copy(built, DB))


@pytest.fixture
def client(shop):
    with serving() as client:
        yield client


@pytest.fixture(scope="module")
def reader(built):
    """For tests that change nothing."""
    with serving(shutil.copy(built, built.with_name("read.duckdb"))) as client:
        yield client


def test_each_route_answers_with_titles_and_no_other_item_column(reader):
    reply = reader.ask("recommend", user="eve")
    assert reply["items"] == [
        {
            "item_id": "milk",
            "rank": 1,
            "score": pytest.approx(2 / 6**0.5),
            "source": "item-knn",
            "title": "Milk",
        },
        {"item_id": "egg", "rank": 2, "score": 0, "source": "popular", "title": "Egg"},
    ]
    assert reply["run_id"] == 1
    assert reply["request_id"] != reader.ask("recommend", user="eve")["request_id"]
    assert reader.ask("recommend", user="eve", reasons=True)["items"][0]["reason_title"] == "Tea"
    assert reader.listed(item=["bread"], n=1) == reader.listed("similar", item="bread", n=1) == ["jam"]
    assert reader.listed(user="eve", item=["bread"]) == ["jam", "milk"]
    assert "is unknown" in reader.ask("recommend", user="zed")["notices"][0]
    ranked = reader.post("/v1/rank", json={"user": "eve", "items": ["jam", "new", "milk"]}).json()
    assert [item["item_id"] for item in ranked["items"]] == ["milk", "jam", "new"]
    best = reader.post("/v1/rank", json={"user": "eve", "items": ["jam", "new", "milk"], "n": 1}).json()
    assert best["items"] == ranked["items"][:1]
    why = reader.ask("explain", user="eve", item="milk")
    assert (why["status"], why["causes"][0]["because"]) == ("listed", "tea")
    assert reader.ask("search", q="MIL")["items"] == [{"item_id": "milk", "title": "Milk"}]
    assert [run["run_id"] for run in reader.ask("status")["runs"]] == [1]
    assert 'sqlrec_request_seconds_count{route="/v1/rank",status="200"} 2' in reader.get("/metrics").text
    assert reader.get("/openapi.json").json()["paths"].keys() >= {"/v1/recommend", "/v1/events"}


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("/v1/recommend", None, 400, "Give user"),
        ("/v1/recommend?user=eve&n=1001", None, 400, "<= 1000"),
        ("/v1/recommend?user=eve&n=0", None, 400, ">= 1"),
        ("/v1/recommend?user=eve&user=ann", None, 400, "only once"),
        ("/v1/recommend?user=eve&where=cost>1", None, 400, "where"),
        ("/v1/recommend?user=e%00ve", None, 400, "user"),
        ("/v1/recommend?user=%ff", None, 400, "utf-8"),
        ("/v1/recommend?user=eve&placement=home", None, 400, "placement"),
        ("/v1/recommend?" + "item=tea&" * 201, None, 400, "200"),
        ("/v1/similar?item=nope", None, 400, "nope"),
        ("/v1/nothing", None, 404, "Not Found"),
        ("/v1/rank", '{"user": "eve", "items": []}', 400, "items"),
        ("/v1/events", "[{", 400, "truncated"),
        ("/v1/events", '{"item_id": "tea"}', 400, "array"),
        ("/v1/events", '[{"item_id": "tea"}, {"user_id": "eve"}]', 400, "item_id"),
        ("/v1/events", '[{"item_id": "tea"}, {"item_id": " "}]', 400, "Event 2"),
        ("/v1/events", '[{"item_id": "tea", "user": "eve"}]', 400, "`user`"),
        ("/v1/events", '[{"item_id": {"id": 1}}]', 400, "object"),
        ("/v1/events", '[{"item_id": "tea", "rating": 1e300}]', 400, "rating"),
        ("/v1/events", '[{"item_id": "tea", "timestamp": "Tuesday"}]', 400, "Tuesday"),
        ("/v1/events", '[{"item_id": "tea", "timestamp": "2262-01-01"}]', 400, "in the future"),
        pytest.param(
            "/v1/events", str([{"item_id": 1}] * 10_001).replace("'", '"'), 400, "10000", id="batch"
        ),
        pytest.param("/v1/events", " " * 5_000_001, 413, "5,000,000", id="body"),
        ("/v1/items", '[{"item_id": "tea"}]', 400, "available"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_gets_its_cause_and_stores_nothing(reader, path, body, status, cause):
    response = reader.get(path) if body is None else reader.post(path, content=body)
    assert (response.status_code, cause in response.json()["error"]) == (status, True), response.text
    head = reader.service.version.plainly(lambda session: session.journal().head())
    assert head.events == head.stock == 0


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:8000", "Origin": "http://localhost:8000"}, 200),
        ({"Host": "[::1]:8000"}, 200),
        ({"Host": "shop.example"}, 403),
        ({"Host": "127.0.0.1.shop.example"}, 403),
        ({"Origin": "https://shop.example"}, 403),
        ({"Origin": "http://127.0.0.1:3000"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
    ],
)
def test_with_no_key_only_its_own_pages_and_programs_get_in(reader, headers, status):
    assert reader.get("/v1/recommend?user=eve", headers=headers).status_code == status
    assert reader.post("/v1/events", json=[], headers=headers).status_code == status


def test_with_a_key_every_route_with_data_needs_it(shop, caplog):
    caplog.set_level("DEBUG", "sqlrec")
    with serving(api_key=KEY) as client:
        for path, methods in client.get("/openapi.json").json()["paths"].items():
            for headers in ({}, {"Authorization": f"Bearer {KEY}x"}):
                found = client.request(next(iter(methods)), path, headers=headers).status_code
                assert found == (200 if path == "/healthz" else 401)
        assert client.get(
            "/metrics", headers={"Authorization": f"Bearer {KEY}", "Host": "shop.example"}
        ).is_success
    assert KEY not in caplog.text


def test_it_does_not_start_where_it_would_be_unsafe_or_useless(shop, cli, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr("sqlrec.server.running._bound", lambda *_: pytest.fail("It went on to listen."))
        assert "SQLREC_API_KEY" in cli("serve", "--host", "0.0.0.0", ok=False).err
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in cli("serve", "--port", taken.getsockname()[1], ok=False).err
    assert "sqlrec build" in cli("serve", "--port", 0, "--db", "none.duckdb", ok=False).err
    Path("sqlrec.toml").write_text('[serve]\nitem_columns = ["costs"]')
    assert 'Did you mean "cost"' in cli("serve", "--port", 0, ok=False).err
    assert not list(Path().glob("*.live"))


def test_an_event_counts_at_once_and_is_learned_exactly_once(client, cli):
    bread = {"event_id": 1, "user_id": "eve", "item_id": "bread"}
    assert client.tell(bread, bread) == {"accepted": 1, "already_there": 1, "skipped": 0}
    shown = client.ask("recommend", user="eve")
    assert [item["item_id"] for item in shown["items"]] == ["jam", "milk"]
    assert [row["item_id"] for row in cli("recommend", "--user", "eve", "--format", "json").rows] == [
        "jam",
        "milk",
    ]
    client.listed(user="ann", preview=True)
    client.tell({"item_id": "jam", "available": False}, {"item_id": "jma", "available": True}, to="items")
    assert client.listed(item="bread", preview=True) == ["egg", "tea"]
    until(lambda: not client.service.shown)
    for run_id in (2, 3):
        cli("build")
        client.wait_for_run(run_id)
        assert client.tell(bread)["already_there"] == 1
        assert query("select item_id from events where user_id = 'eve' order by 1") == [["bread"], ["tea"]]
    assert query("select source, loaded from loads order by load_id desc limit 1") == [["sqlrec serve", 1]]
    assert query("select item_id from items where available is not null") == [["jam"]]
    assert query("select request_id, user_id, run_id, rank, item_id from impressions order by rank") == [
        [shown["request_id"], "eve", 1, 1, "jam"],
        [shown["request_id"], "eve", 1, 2, "milk"],
    ]
    client.tell({"item_id": "jam", "available": True}, to="items")
    assert client.listed(item="bread")[0] == "jam"
    cli("rollback")
    client.wait_for_run(2)
    cli("build")
    assert query("select count(*) from events where user_id = 'eve'") == [[2]]


@pytest.mark.slow
def test_impressions_go_after_their_time_although_no_server_runs_any_more(shop, cli, monkeypatch):
    with serving() as client:
        client.listed(user="eve")
    cli("build")
    assert query("select count(*) from impressions") == [[2]]
    later = time.time() + 31 * 86_400
    monkeypatch.setattr("sqlrec.commands.live.posted.time", SimpleNamespace(time=lambda: later))
    cli("build")
    assert query("select count(*) from impressions") == [[0]]


@pytest.mark.slow
def test_an_experiment_keeps_its_impressions_for_as_long_as_it_runs(shop, cli, monkeypatch):
    def users_after(days):
        later = time.time() + days * 86_400
        monkeypatch.setattr("sqlrec.commands.live.posted.time", SimpleNamespace(time=lambda: later))
        cli("build")
        return query("select distinct user_id from impressions order by 1")

    with serving() as client:
        client.listed(user="ann")
    Path("sqlrec.toml").write_text('[experiment]\nname = "long"\narms = { item-knn = 1, popular = 1 }')
    cli("build")
    with serving() as client:
        client.listed(user="eve")
        client.listed(user="fay")
    cli("build")
    with duckdb.connect(DB) as connection:
        connection.execute(
            "update impressions set timestamp = timestamp + interval 20 day where user_id = 'fay'"
        )
    assert users_after(40) == [["eve"], ["fay"]]
    assert users_after(51) == []


def test_a_list_is_remembered_until_its_user_has_an_event_or_the_stock_changes(client, monkeypatch):
    asked, ask = [], QuickSession.ask
    monkeypatch.setattr(QuickSession, "ask", lambda *arguments: asked.append(1) or ask(*arguments))

    def listed(**query):
        asked.clear()
        return client.listed(n=1, **query), bool(asked)

    assert [listed(user=" eve"), listed(user=" eve")] == [(["milk"], True), (["milk"], False)]
    assert listed(item="bread") == (["jam"], True)
    client.tell({"user_id": "ann", "item_id": "bread"})
    assert [listed(user=" eve"), listed(item="bread")] == [(["milk"], False), (["jam"], False)]
    client.tell({"user_id": "eve", "item_id": "milk"})
    assert listed(user=" eve") == (["egg"], True)
    client.tell({"item_id": "jam", "available": False}, to="items")
    assert listed(item="bread") == (["egg"], True)
    monkeypatch.setattr("sqlrec.server.replies.MOST_BYTES", 1500)
    assert [listed(item=item)[1] for item in ("tea", "tea", "egg", "tea")] == [True, False, True, True]


@pytest.mark.slow
def test_a_remembered_list_follows_another_users_event_where_a_rule_reads_that():
    Path("sqlrec.toml").write_text("[rules]\nrepeat_after_days = 30")
    with sqlrec.connect(DB) as rec:
        rec.build(events(SHOP).assign(timestamp="2026-01-01"), model="popular", n=1)
    with serving() as client:
        assert client.listed(user="fay") == client.listed(user="fay") == ["tea"]
        client.tell({"user_id": "ann", "item_id": "jam", "timestamp": "2026-03-01"})
        assert client.listed(user="fay") == ["egg"]


def test_batches_that_are_written_together_each_learn_what_became_of_their_own_events(client):
    service = client.service
    batches = [
        [{"event_id": f"{size}-{at % size}", "item_id": "tea"} for at in range(5)] for size in (1, 2, 3)
    ]
    with ThreadPoolExecutor() as pool:
        with service._writer.journal(service.version):
            receipts = [pool.submit(client.tell, *batch) for batch in batches]
            until(lambda: len(service._writer._waiting) == 3)
        assert [receipt.result()["accepted"] for receipt in receipts] == [1, 2, 3]
    assert client.tell(*batches[0], *batches[1], *batches[2])["already_there"] == 15


@pytest.mark.slow
def test_status_reads_the_events_again_only_after_a_while(client, monkeypatch):
    def warned():
        return {each["name"] for each in client.ask("status")["warnings"]}

    before = warned()
    client.tell({"user_id": "eve", "item_id": "jam"})
    assert warned() == before
    monkeypatch.setattr("sqlrec.server.questions.SECONDS_TO_TRUST_STATUS", 0)
    assert warned() - before == {"events_since_build"}


def test_the_first_event_type_and_the_first_rating_count_although_the_model_saw_none(client, cli):
    for event in (
        {"user_id": "eve", "event": "impression"},
        {"user_id": "fay", "rating": 5},
        {"user_id": "gus"},
    ):
        client.tell(event | {"item_id": "bread"})
        expected = cli("recommend", "--user", event["user_id"], "--format", "json").rows
        assert client.listed(user=event["user_id"]) == [row["item_id"] for row in expected]
    assert (client.listed(user="eve")[0], client.listed(user="fay")[0]) == ("milk", "jam")


@pytest.mark.slow
def test_a_journal_feeds_its_own_database_and_its_backups_and_no_other(shop, cli):
    def posted():
        cli("build")
        return query("select user_id from events where user_id like 'new%' order by 1")

    shutil.copy(DB, "backup.duckdb")
    events(SHOP).to_csv("shop.csv", index=False)
    with serving() as client:
        client.tell({"user_id": "new 1", "item_id": "bread"}, {"user_id": "new to go", "item_id": "tea"})
        (old,) = Path().glob("*.live")
        shop.unlink()
        assert old.name in cli("build", "shop.csv", "--model", "item-knn").err
        until(lambda: client.listed(user="new 1")[0] == "egg")
        client.tell({"user_id": "new 2", "item_id": "bread"}, {"user_id": "new to go", "item_id": "tea"})
        assert client.listed(user="new 2")[0] == "jam"
    cli("forget", "--user", "new to go")
    assert posted() == [["new 2"]]
    # The backup has taken in later events meanwhile, from a journal of its own.
    with serving("backup.duckdb") as client:
        client.tell({"user_id": "new 3", "item_id": "bread"})
    cli("build", "--db", "backup.duckdb")
    shutil.copy("backup.duckdb", DB)
    assert posted() == posted() == [["new 1"], ["new 3"]]
    (other,) = set(Path().glob(f"{DB}.*.live")) - {old}
    other.replace(old)
    assert posted() == [["new 1"], ["new 2"], ["new 3"]]
    shop.rename("renamed.duckdb")
    with serving("renamed.duckdb") as client:
        client.tell({"user_id": "new 4", "item_id": "bread"})
    Path("renamed.duckdb").rename(DB)
    assert "renamed.duckdb" in cli("build").err


@pytest.mark.slow
def test_each_schema_of_a_file_has_a_journal_of_its_own(shop, cli):
    with sqlrec.connect(DB, schema="outlet") as rec:
        rec.build(events(SHOP), model="popular")
    with serving(schema="outlet") as client:
        client.tell({"user_id": "eve", "item_id": "jam"})
    assert ".live" not in cli("build").err
    assert query("select count(*) from events where user_id = 'eve'") == [[1]]
    cli("forget", "--user", "eve")
    cli("build", "--schema", "outlet")
    assert query("select count(*) from outlet.events where user_id = 'eve'") == [[2]]


@pytest.mark.slow
def test_a_rule_that_reads_the_clock_acts_when_its_time_comes(shop, monkeypatch):
    # A file stands in for the passing of time, since the server notices a change in neither.
    monkeypatch.setattr("sqlrec.commands.live.quick.SECONDS_TO_TRUST_CLOCK", 0)
    ends = Path("ends.txt")
    ends.write_text("2999-01-01")
    rule = "item_id <> 'milk' or now() < (select content::timestamp from read_text('ends.txt'))"
    Path("sqlrec.toml").write_text(f'[rules]\nwhere = "{rule}"')
    with sqlrec.connect(DB) as rec:
        rec.build()
    with serving() as client:
        assert client.listed(user="eve")[0] == client.listed(item="tea")[0] == "milk"
        ends.write_text("2001-01-01")
        assert "milk" not in client.listed(user="eve") + client.listed(item="tea")


@pytest.mark.slow
def test_an_item_that_joined_the_users_own_catalogue_after_the_build_has_similar_items():
    items = ITEMS.assign(title=["Green tea", "Oat milk", "Rye bread", "Plum jam", "Duck egg"])
    with duckdb.connect(DB) as connection:
        connection.from_df(items).create("products")
        connection.from_df(events(SHOP)).create("orders")
    with sqlrec.connect(DB, source="orders", items_source="products") as rec:
        rec.build(model="item-knn")
        rec.query("insert into main.products values ('new', 1, 'Plum jam, large')")
    with serving() as client:
        assert client.listed("similar", item="new")[0] == "jam"
        assert client.get("/v1/similar?item=none").status_code == 400


def test_forget_reaches_all_that_the_server_holds(shop, cli):
    shop.chmod(0o600)
    secret = "someone-to-forget"
    with serving() as client:
        client.tell({"user_id": secret, "item_id": "bread"})
        assert client.listed(user=secret)[0] == "jam"
        assert {stat.S_IMODE(path.stat().st_mode) for path in Path().glob("*.live*")} == {0o600}
        cli("forget", "--user", secret)
        assert client.listed(user=secret) == ["egg", "tea"]
        assert client.tell({"user_id": secret, "item_id": "bread"})["skipped"] == 1
    assert [path for path in Path().iterdir() if secret.encode() in path.read_bytes()] == []


@pytest.mark.slow
def test_a_new_settings_file_acts_and_a_broken_one_leaves_the_server_up(client):
    settings = '[serve]\nitem_columns = ["cost"]\n[placements.cheap]\n'
    settings += 'where = "cost / 2 <= params.most"\nparams = { most = "number" }'
    Path("sqlrec.toml").write_text(settings)
    until(lambda: "cost" in client.ask("recommend", user="eve")["items"][0])
    replies = [
        client.ask("recommend", user="eve", reasons=True),
        client.ask("explain", user="eve", item="milk"),
    ]
    assert "Milk" not in str([*replies, client.ask("search", q="milk")])
    assert "Tea" not in str(replies)
    # As whole numbers, 3 / 2 would be 1, and tea would pass.
    assert client.listed(item="milk", placement="cheap", most=1) == ["egg", "bread"]
    assert client.listed(item="milk", placement="cheap", most=1.5) == ["tea", "egg"]
    why = client.ask("explain", user="ann", item="jam", placement="cheap", most=1)
    assert (why["status"], "placement cheap" in why["summary"]) == ("filtered", True)
    assert client.get("/v1/recommend?item=milk&placement=cheap&most=1 or true").status_code == 400
    for broken, cause in (("[serve", "TOML"), ('[rules]\nwhere = "costs > 1"', "costs")):
        Path("sqlrec.toml").write_text(broken)
        until(lambda: cause in str(client.service.trouble))  # noqa: B023
        assert client.get("/healthz").json()["status"] == "behind"
        assert client.listed(user="eve") == ["milk", "egg"]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ("select 1", "egg"),
        ("insert into events (user_id, item_id) values ('ann', 'egg')", "milk"),
        ("update events set item_id = 'jam' where user_id = 'fay'", "milk"),
        ("alter table items add available boolean; update items set available = item_id <> 'jam'", "milk"),
    ],
)
def test_a_stored_list_is_served_only_while_nothing_has_changed(shop, change, expected):
    with sqlrec.connect(DB) as rec:
        rec.build(model="item-knn", n=1)
        # The stored lists now differ from live ones, which shows which of them is served.
        egg = "select item_key from sqlrec_item_knn__items where item_id = 'egg'"
        ranked = rec.store().state.models["item-knn"].tables["ranked"]
        rec.query(f"update {ranked} set item_key = ({egg}); {change}")
    with serving() as client:
        assert client.listed(user="eve") == [expected]
        client.tell({"user_id": "eve", "item_id": "new"})
        assert client.listed(user="eve") == ["milk"]


def test_python_answers_from_memory_after_a_while_and_still_sees_every_change(shop, monkeypatch):
    asked = []
    ask = QuickSession.ask
    monkeypatch.setattr(QuickSession, "ask", lambda *arguments: asked.append(ask(*arguments)) or asked[-1])
    with sqlrec.connect(DB) as rec:
        first, *later = (rec.recommend("eve") for _ in range(11))
        assert asked
        pd.testing.assert_frame_equal(later[-1], first)
        rec.query("insert into events (user_id, item_id) values ('eve', 'bread')")
        for _ in range(11):
            assert rec.recommend("eve").item_id.tolist() == ["jam", "milk"]
        Path("sqlrec.toml").write_text('[rules]\nwhere = "cost < 4"')
        for _ in range(11):
            assert rec.recommend("eve").item_id.tolist() == ["milk", "egg"]
        rec.query("begin; update items set cost = 9 where item_id = 'milk'")
        assert rec.recommend("eve").item_id.tolist() == ["egg"]
