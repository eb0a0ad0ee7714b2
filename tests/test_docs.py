"""The manual names everything, its links lead somewhere, and its examples run."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
import typer.main

import sqlrec
from sqlrec import settings
from sqlrec.cli import COMMANDS, make_app
from sqlrec.config import EventSettings, Experiment, Guards, Rules, read_config
from sqlrec.models import FOLDER, KINDS, make_model, model_class
from sqlrec.placement import Placement

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MANUAL = "\n".join(page.read_text() for page in PAGES)
CODE = " ".join(re.findall(r"```.*?```|`[^`\n]+`", MANUAL, re.DOTALL))


def undocumented(names):
    return [name for name in names if not re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", CODE)]


def undocumented_models(kinds):
    """A model needs its row in the table of models: a name such as `rules` is in the manual anyway."""
    table = (ROOT / "docs/settings.md").read_text().split("\n## Models\n")[1].split("\n## ")[0]
    first_cells = " ".join(re.findall(r"^\| ([^|]+) \|", table, re.MULTILINE))
    return [kind for kind in kinds if f"`{kind}`" not in first_cells]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def save_files(page):
    """A block of SQL that starts with its own path, as a comment, is a file for the examples."""
    for text in blocks(page, "sql"):
        if named := re.match(r"-- (\S+\.sql)\n", text):
            Path(named[1]).parent.mkdir(parents=True, exist_ok=True)
            Path(named[1]).write_text(text)


def test_the_check_notices_a_missing_name():
    assert undocumented(["--db", "--no-such-option", "user_i"]) == ["--no-such-option", "user_i"]


def test_the_check_notices_a_missing_model_whose_name_is_a_common_word():
    words = ["random", "items", "similar", "graph"]
    assert undocumented(words) == []
    assert undocumented_models([*words, "rules", "content"]) == words


def test_every_command_and_option_is_documented_and_is_a_method():
    commands = typer.main.get_command(make_app()).commands
    options = {name for command in commands.values() for each in command.params for name in each.opts}
    assert undocumented(f"sqlrec {name}" for name in commands) == []
    assert undocumented(name for name in options if name.startswith("-")) == []
    assert [name for name in COMMANDS if not hasattr(sqlrec.Recommender, name)] == []


def test_every_model_and_setting_is_documented():
    groups = [
        EventSettings,
        Rules,
        Experiment,
        Guards,
        Placement,
        *(model_class(kind).Settings for kind in [*KINDS, FOLDER]),
    ]
    assert undocumented_models([*KINDS, FOLDER]) == []
    assert undocumented(name for group in groups for name in settings.names(group)) == []


def test_every_table_and_column_is_documented(rec, sample):
    rec.load(sample / "follows.csv", "follows")
    rec.build(sample / "events.csv", model="popular")
    rec.rules(min_count=50)
    rec.evaluate("popular")
    tables = [name for name in rec.store().names() if not name.startswith("sqlrec_")]
    assert {"rules", "itemsets", "evaluations", "runs"} <= set(tables)
    columns = {column for name in tables for column in rec.query(f"select * from {name} limit 0")}
    assert undocumented([*tables, *columns]) == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "toml")], ids=lambda page: page.name)
def test_settings_files_are_valid(page):
    save_files(page)
    for text in blocks(page, "toml"):
        Path("sqlrec.toml").write_text(text)
        config = read_config(None)
        assert [make_model(name, config.models, config.events, {}).name for name in config.models] == list(
            config.models
        )


# These need a server, public data or an install, and have tests of their own.
ELSEWHERE = re.compile(r"://|^(psql|cd|make|pip|pytest|python -m) ", re.MULTILINE)
# The tutorial has a test of its own too.
RUNNABLE = [page for page in PAGES if page.name != "tutorial.md" and "```sh\nsqlrec" in page.read_text()]


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.name, marks=() if page == PAGES[0] else pytest.mark.slow)
        for page in RUNNABLE
    ],
)
def test_examples_run(page, cli, sample):
    shutil.copytree(sample, "data")
    save_files(page)
    ran = 0
    for language, text in re.findall(r"```(sh|python|toml)\n(.*?)```", page.read_text(), re.DOTALL):
        if language == "toml":
            Path("sqlrec.toml").write_text(text)
        elif language == "python":
            exec(text, {})
        elif not ELSEWHERE.search(text):
            for command in re.split(r"\n(?=\S)", text.replace("\\\n", " ")):
                if command.startswith("sqlrec "):
                    cli(*shlex.split(command, comments=True)[1:])
                else:
                    subprocess.run(command, shell=True, check=True)
        ran += language != "toml" and not ELSEWHERE.search(text)
    assert ran
