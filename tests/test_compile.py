"""Compiled SQL gives the ranks of `build`: as a script, and as a dbt project."""

import os
import re
import subprocess
from pathlib import Path

import duckdb
import pandas as pd
import pytest
import sqlglot
import yaml

import sqlrec
from benchmarks.postgres_server import program
from sqlrec.dialects import DIALECTS
from sqlrec.errors import SqlrecError
from tests.helpers import EVERY_KIND, events
from tests.servers import postgres  # noqa: F401
from tests.warehouse_helpers import assert_same, lastfm, local_site, ranks

NEED_PYTHON = {"svd", "nmf", "ease"}
EVERYTHING = (
    *("--time-column", "at", "--rating-column", "stars", "--basket-column", "order", "--follows-source", "f"),
    *("--items-source", "things", "--catalog-columns", "sku,title,available:boolean"),
)


def psql(server, script):
    command = [program("psql"), server.url, "-qX", "-v", "ON_ERROR_STOP=1"]
    return subprocess.run(command, input=script, text=True, capture_output=True, check=False)


def dbt_build(folder, output):
    profile = {"sqlrec": {"target": "test", "outputs": {"test": output}}}
    Path(folder, "profiles.yml").write_text(yaml.safe_dump(profile))
    dbt = os.environ.get("SQLREC_DBT") or Path.home() / ".cache/sqlrec-dbt/bin/dbt"
    environment = os.environ | {"DO_NOT_TRACK": "1", "DBT_SEND_ANONYMOUS_USAGE_STATS": "false"}
    done = subprocess.run([dbt, "build"], cwd=folder, env=environment, text=True, capture_output=True)
    assert done.returncode == 0, done.stdout[-3000:]
    assert "PASS recommendations_has_each_rank_once_in_a_list" in done.stdout


def assert_same_results(query, schema, rec):
    for name in ("recommendations", "similar_items"):
        expected = ranks(rec.query, name)
        assert len(expected)
        assert_same(ranks(query, f"{schema}.{name}"), expected)


@pytest.mark.parametrize("model", EVERY_KIND)
def test_the_script_of_every_model_gives_the_ranks_of_build(model):
    with duckdb.connect() as connection, local_site(connection) as rec:
        if model in NEED_PYTHON:
            with pytest.raises(SqlrecError, match=r"DuckDB|Python"):
                rec.compile(model=model)
            return
        # After the build, so that what a model chose from the data is in the script.
        rec.build(model=model, n=4, sql_only=True)
        connection.execute(rec.compile(model=model))
        assert_same_results(rec.query, "sqlrec", rec)


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("options", [("--model", "item-knn"), ("--min-count", 2, "--max-length", 3)], ids=str)
def test_every_dialect_parses_with_no_database(cli, dialect, options):
    script = cli("compile", "--dialect", dialect, *options, *EVERYTHING).out
    statements = sqlglot.parse(script, read=dialect)
    assert sum(isinstance(each, sqlglot.exp.Create) for each in statements) > 15
    unparsed = [each.name.lower() for each in statements if isinstance(each, sqlglot.exp.Command)]
    assert "create" not in unparsed
    assert not list(Path().iterdir())


@pytest.mark.slow
def test_auto_is_weighed_again_without_ease_and_its_script_says_so(sample, cli):
    assert "its weights are fixed" in cli("compile", "--dialect", "duckdb").out
    with duckdb.connect() as connection:
        rec = sqlrec.connect(connection)
        rec.load(pd.read_csv(sample / "events.csv")[["user_id", "item_id"]])
        assert '"ease' in rec.build().settings.item()
        header, _, body = (script := rec.compile()).partition("begin;")
        assert "It gives up ease" in header
        assert "weighed again" in header.replace("\n-- ", " ")
        # Only a learned blend has the first boost, and the second is measured on ease.
        assert "inflow" in header
        assert "predictability" not in header
        assert "auto__ease" not in body
        connection.execute(script)
        shared = "select count(*) from recommendations join sqlrec.recommendations using (user_id, item_id)"
        assert connection.sql(shared).fetchall()[0][0] > len(ranks(rec.query, "recommendations")) / 2


@pytest.mark.slow
def test_an_excluded_item_has_no_say_when_auto_is_weighed_again(sample):
    log = pd.read_csv(sample / "events.csv")[["user_id", "item_id"]]
    postage = log.drop_duplicates("user_id").assign(item_id="postage")

    def weights(events):
        with sqlrec.connect(":memory:", config={"rules": {"exclude_items": ["postage"]}}) as rec:
            rec.build(events)
            header = rec.compile().partition("begin;")[0]
        assert "weighed again" in header.replace("\n-- ", " ")
        return re.findall(r"\d\.\d+", header)

    assert weights(pd.concat([log, postage])) == weights(log)


@pytest.mark.slow
def test_weights_that_were_learned_on_a_sample_go_into_a_script_for_the_whole_table(sample, cli):
    log = pd.read_csv(sample / "events.csv", parse_dates=["timestamp"])[["user_id", "item_id", "timestamp"]]
    log = log.set_axis(["Customer", "sku", "date"], axis=1)
    with sqlrec.connect("sample.duckdb") as rec:
        rec.build(log[log.Customer != "u1"])
        rec.forget("u2")
    options = ("--dialect", "duckdb", "--db", "sample.duckdb", "--source", "orders")
    script = cli("compile", *options, "--item-column", "product").out
    assert "inflow" in script.partition("begin;")[0]
    with duckdb.connect() as connection:
        connection.from_df(log.rename(columns={"sku": "product"})).create("orders")
        connection.execute(script)
        lists = (
            "select user_id, count(*) from sqlrec.recommendations where user_id in ('u1', 'u2') group by 1"
        )
        assert connection.sql(lists).fetchall() == [("u1", 10)]


def test_settings_that_a_script_cannot_obey_are_named_on_the_terminal_and_in_it(cli):
    Path("sqlrec.toml").write_text(
        "[placements.home]\nn = 3\n[guards]\nmax_row_drop = 0.1\n"
        "[experiment]\nname = 'a'\narms = { popular = 1, item-knn = 1 }"
    )
    done = cli("compile", "--dialect", "duckdb", "--model", "popular")
    for text in (done.err, done.out):
        assert "leaves out [placements.home], [guards], [experiment]" in text


def test_a_script_runs_again_and_leaves_their_table_alone(cli):
    script = cli("compile", "--dialect", "duckdb", "--model", "item-knn", "--source", "it's").out
    with duckdb.connect() as connection:
        connection.from_df(events("u1:a,b u2:a,b,c")).to_table('"it\'s"')
        connection.execute(script + script)
        assert connection.sql("select user_id, item_id from sqlrec.recommendations").fetchall() == [
            ("u1", "c")
        ]
        connection.execute("create or replace table sqlrec.recommendations as select 1 as theirs")
        with pytest.raises(duckdb.Error, match="not made by sqlrec"):
            connection.execute(script)
        connection.execute("rollback")
        assert connection.sql("select * from sqlrec.recommendations").fetchall() == [(1,)]


def test_a_script_leaves_out_forgotten_users():
    with duckdb.connect() as connection:
        connection.from_df(events("u1:a u2:a,b u3:a")).to_table("visits")
        rec = sqlrec.connect(connection, source="visits")
        rec.build(model="popular")
        rec.forget("u3")
        connection.execute(rec.compile().replace('"sqlrec"', '"scripted"'))
        assert connection.sql("select user_id from scripted.recommendations").fetchall() == [("u1",)]


def test_a_script_mines_rules(cli):
    script = cli(
        "compile", "--dialect", "duckdb", "--min-count", 2, "--max-length", 3, "--min-confidence", 1
    ).out
    with duckdb.connect() as connection:
        connection.from_df(events("u1:a,b u2:a,b,c u3:a")).to_table("events")
        connection.execute(script)
        found = connection.sql("select items, count from sqlrec.itemsets order by all").fetchall()
        assert found == [(["a"], 3), (["a", "b"], 2), (["b"], 2)]
        assert connection.sql("select antecedent, consequent from sqlrec.rules").fetchall() == [
            (["b"], ["a"])
        ]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--dialect", "postgresql"), 'Did you mean "postgres"'),
        (("--dialect", "spark", "--user-column", 2), "not a position"),
        (("--dialect", "spark", "--items-source", "things"), "--catalog-columns"),
        (("--dialect", "spark", "--min-count", 2), "--max-length"),
    ],
)
def test_a_mistake_names_its_fix(cli, options, cause):
    assert cause in cli("compile", *options, ok=False).err


def test_dbt_models_replace_only_their_own_files(cli):
    command = ("compile", "--dialect", "postgres", "--dbt", "project", "--model")
    cli(*command, "item-knn")
    models = Path("project/models/sqlrec")
    (models / "mine.sql").write_text("select 1")
    cli(*command, "popular")
    assert (models / "mine.sql").exists()
    assert not list(models.glob("steps/*knn*"))
    (models / "recommendations.sql").write_text("select 2")
    assert "did not write" in cli(*command, "popular", ok=False).err
    assert (models / "recommendations.sql").read_text() == "select 2"


@pytest.mark.postgres
@pytest.mark.xdist_group("postgres")
def test_psql_runs_a_script_again_and_leaves_their_table_alone(request, cli):
    server = request.getfixturevalue("postgres")
    server.put("events", events("u1:a,b u2:a,b,c"))
    script = cli("compile", "--dialect", "postgres", "--model", "item-knn", "--schema", "It's $$").out
    mining = cli("compile", "--dialect", "postgres", "--min-count", 2, "--max-length", 2).out
    assert psql(server, script + script + mining).stderr == ""
    assert server.sql('select user_id, item_id from "It\'s $$".recommendations') == [("u1", "c")]
    assert server.sql("select items from sqlrec.itemsets where size = 2") == [(["a", "b"],)]
    server.sql('comment on table "It\'s $$".similar_items is null')
    assert "not made by sqlrec" in psql(server, script).stderr


@pytest.mark.real_data
@pytest.mark.postgres
@pytest.mark.xdist_group("postgres")
@pytest.mark.parametrize("runner", ["psql", pytest.param("dbt", marks=pytest.mark.dbt)])
def test_lastfm_on_postgres(request, runner, cli, shared, rec):
    server = request.getfixturevalue("postgres")
    server.put("events", lastfm(shared))
    # Fewer neighbours than usual, since PostgreSQL sorts every candidate here.
    command = ("compile", "--dialect", "postgres", "--model", "item-knn", "--set", "k=20")
    if runner == "psql":
        assert psql(server, cli(*command).out).stderr == ""
    else:
        cli(*command, "--dbt", "project")
        info = server.connection.info
        login = {name: getattr(info, name) for name in ("host", "port", "user", "password", "dbname")}
        dbt_build("project", {"type": "postgres", "schema": "sqlrec", **login})
    rec.build(lastfm(shared), model="item-knn", settings={"k": 20})
    with sqlrec.connect(server.url, schema="unused") as reader:
        assert_same_results(reader.query, "sqlrec", rec)


@pytest.mark.real_data
@pytest.mark.dbt
def test_lastfm_in_dbt_on_duckdb_with_names_that_look_like_templates(cli, shared, rec):
    with duckdb.connect("music.duckdb") as connection:
        connection.register("plays", lastfm(shared).rename(columns={"user_id": "Who {{ 1 }} {% x"}))
        connection.execute('create table "The ""Plays"" {#" as select * from plays')
    source = ("--source", 'The "Plays" {#', "--user-column", "Who {{ 1 }} {% x")
    cli("compile", "--dialect", "duckdb", "--model", "item-knn", "--dbt", "project", *source)
    dbt_build("project", {"type": "duckdb", "path": str(Path("music.duckdb").absolute())})
    rec.build(lastfm(shared), model="item-knn")
    with duckdb.connect("music.duckdb") as connection:
        assert_same_results(lambda select: connection.sql(select).df(), "main", rec)
