"""The command line, and what it writes."""

import json
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import duckdb
import pandas as pd
import pytest

from sqlrec.cli import main
from tests.helpers import random_events

AWKWARD = ["=1+1", "'=x", "-5", "@a;b", 'say "hi"', "{{ 7 * 7 }}", "it's", "\x1b[31mred", "007", "a,b"]


@pytest.fixture
def shop(cli):
    rows = [("u1", "plain"), *(("o'neil", item) for item in ["plain", *AWKWARD])]
    pd.DataFrame(rows, columns=["user", "item"]).to_json("events.jsonl", orient="records", lines=True)
    cli("build", "events.jsonl", "--model", "item-knn")


def test_the_main_job_on_the_sample_site(cli, sample):
    cli("build", sample / "events.csv", "--model", "item-knn")
    cli("load", sample / "recipes.csv", "--as", "items")
    shown = cli("recommend", "--user", "u1", "--format", "json").rows
    stored = cli("query", "select * from recommendations where user_id = 'u1'", "--format", "json").rows
    assert [{name: row[name] for name in stored[0]} for row in shown] == stored
    titles = pd.read_csv(sample / "recipes.csv").set_index("item_id").title
    assert [row["title"] for row in shown] == titles[[row["item_id"] for row in shown]].tolist()
    history = set(pd.read_csv(sample / "events.csv").query("user_id == 'u1'").item_id)
    assert {row["reason"] for row in shown} <= history
    assert shown[0]["title"] in cli("recommend", "--user", "u1").out


@pytest.mark.real_data
def test_star_wars_is_nearest_to_its_sequel(cli, shared):
    cli("build", shared / "movielens-small" / "ratings.csv", "--model", "item-knn")
    cli("load", shared / "movielens-small" / "movies.csv", "--as", "items")
    assert "Empire Strikes Back" in cli("similar", "--item", "260", "--format", "json").rows[0]["title"]


def test_awkward_ids_stay_text(cli, shop):
    assert {row["item_id"] for row in cli("recommend", "--user", "u1", "--format", "json").rows} == set(
        AWKWARD
    )
    assert cli("recommend", "--user", "o'neil", "--format", "json").rows == []
    assert len(cli("similar", "--item", "{{ 7 * 7 }}", "--format", "json").rows) == 10
    assert "\x1b" not in cli("recommend", "--user", "u1").out
    assert ",'=1+1," in cli("recommend", "--user", "u1", "--format", "csv").out


@pytest.mark.parametrize(
    "name", ["out.csv", "out.tsv", "out [1].csv.gz", "out.parquet", "out.json", "it's.jsonl"]
)
def test_ids_survive_an_export_and_a_reload(cli, shop, name):
    assert cli("export", "recommendations", "--to", name, "--format", "json").rows[0]["rows"] == 10
    cli("load", name, "--db", "other.duckdb")
    loaded = cli("query", "select item_id from events", "--db", "other.duckdb", "--format", "json").rows
    assert {row["item_id"] for row in loaded} == set(AWKWARD)


def test_exports_are_in_rank_order_and_run_no_formula(cli, shop):
    cli("export", "recommendations", "--to", "out.csv")
    cli("export", "recommendations", "--to", "out.json")
    assert "'=1+1" in set(pd.read_csv("out.csv").item_id)
    assert [row["rank"] for row in json.loads(Path("out.json").read_text())] == list(range(1, 11))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["recommend", "--user", "u1", "--db", "missing.duckdb"], "no database at missing.duckdb"),
        (["recommend"], "Give --user"),
        (["recommend", "--user", "u1", "-n", "0"], "-n must be"),
        (["recommend", "--user", "u1", "--model", "popular"], "sqlrec build --model popular"),
        (["recommend", "--user", "u1", "--where", "colour = 1"], "colour"),
        (["similar", "--item", "nothing"], "does not know the item"),
        (["build", "--model", "itemknn"], 'Did you mean "item-knn"'),
        (["build", "--set", "k"], "KEY=VALUE"),
        (["build", "--memory-limit", "lots"], "--memory-limit"),
        (["build", "--db", "empty.duckdb"], "has no events"),
        (["query", "delete from events"], "reading only"),
        (["query", "select 1 as a, 2 as a", "--format", "json"], "distinct column names"),
        (["export", "recs", "--to", "a.csv"], "recommendations"),
        (["export", "events", "--to", "a.doc"], ".parquet"),
        (["export", "events", "--to", "no/such/a.csv"], "Cannot write"),
        (["export", "events", "--to", "sqlrec.duckdb"], "the database itself"),
    ],
)
def test_a_mistake_gets_one_message_and_leaves_no_file(cli, shop, arguments, message):
    outcome = cli(*arguments, ok=False)
    assert message in outcome.err
    assert outcome.out == ""
    assert {path.name for path in Path().iterdir()} == {"events.jsonl", "sqlrec.duckdb"}


def test_someone_elses_database_is_left_alone(cli, shop):
    with duckdb.connect("theirs.duckdb") as theirs:
        theirs.execute("create table orders as select 1 as id")
    assert "--schema" in cli("load", "events.jsonl", "--db", "theirs.duckdb", ok=False).err


def test_recommend_imports_no_heavy_library(cli, shop):
    script = (
        "import sys, atexit; from sqlrec.cli import main;"
        "atexit.register(lambda: print(sorted({'pandas', 'numpy', 'rich'} & set(sys.modules))));"
        "main(['recommend', '--user', 'u1'])"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert "item-knn" in done.stdout
    assert done.stdout.endswith("[]\n")


def test_version(cli):
    assert cli("--version").out == f"sqlrec {version('sqlrec')}\n"


def test_piped_output_is_utf8_whatever_the_locale(cli, monkeypatch):
    Path("log.csv").write_text("user,item\nu1,Zoë\n", encoding="utf-8")
    cli("load", "log.csv")
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    command = [sys.executable, "-m", "sqlrec", "query", "select item_id from events", "--format", "csv"]
    assert subprocess.check_output(command).decode().split() == ["item_id", "Zoë"]


def test_ctrl_c_while_the_file_is_opened_ends_quietly(monkeypatch, sample):
    def interrupted(*_):
        raise RuntimeError("Query interrupted")

    monkeypatch.setattr("sqlrec.engines.duckdb.engine.open_file", interrupted)
    with pytest.raises(SystemExit, match="130"):
        main(["load", str(sample / "events.csv")])


def test_a_table_keeps_the_cents_of_a_price_and_lines_up_wide_text(cli):
    random_events(0).to_csv("events.csv", index=False)
    cli("load", "events.csv")
    select = "from (values ('柑橘', 999.99::float), ('tea', 0.123456)) as prices(title, price)"
    assert cli("query", select).out == "title   price\n-----  ------\n柑橘   999.99\ntea    0.1235\n"
    assert "k=100" not in cli("build", "--model", "item-knn").err
    printed = cli("build", "--verbose").err
    assert "k=100" in printed
    *steps, total = map(float, re.findall(r"([\d.]+) s +[\d.]+ cpu", printed))
    assert sum(steps) == pytest.approx(total, abs=0.0005 * len(steps) + 0.01)
