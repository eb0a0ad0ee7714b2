"""What someone in a notebook meets: arguments, messages, frames and parameters."""

import inspect
import re
from pathlib import Path

import pandas as pd
import pytest

import sqlrec
from sqlrec import SqlrecError
from sqlrec.api.keywords import TYPES
from sqlrec.api.messages import in_python
from sqlrec.cli import COMMANDS
from tests.helpers import events
from tests.servers import postgres  # noqa: F401

DOCS = Path(__file__).parent.parent / "docs"


def test_every_argument_is_explicit_typed_and_documented():
    assert {"connect", "Recommender", "SqlrecError"} <= set(dir(sqlrec))
    for function in (sqlrec.connect, *(getattr(sqlrec.Recommender, name) for name in COMMANDS)):
        for name, parameter in inspect.signature(function).parameters.items():
            if name != "self":
                assert parameter.kind is not parameter.VAR_KEYWORD
                assert parameter.annotation is not parameter.empty
                assert re.search(rf"`{name}`|^{name}: ", function.__doc__, re.MULTILINE), (function, name)
    assert "user_column" in inspect.signature(sqlrec.Recommender.build).parameters


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Name one with --user-column.", "Name one with `user_column`."),
        ("Add --skip-bad-rows or --layout baskets.", 'Add skip_bad_rows=True or layout="baskets".'),
        ("-n must be whole. Try --set k=5.", '`n` must be whole. Try settings={"k": "5"}.'),
        (
            "Run `sqlrec load FILE --as items`, then `sqlrec build`.",
            'Run `load(FILE, as_="items")`, then `build()`.',
        ),
        ('The item "--replace" of a--n.csv, and --other.', 'The item "--replace" of a--n.csv, and --other.'),
    ],
)
def test_messages_name_arguments_and_leave_the_users_text(rec, message, expected):
    assert in_python(message, TYPES) == expected


def test_a_mistake_names_the_argument_that_puts_it_right(rec):
    frame = pd.DataFrame({"who": [1], "item_id": [2]})
    with pytest.raises(SqlrecError, match="`user_column`") as error:
        rec.load(frame)
    assert "--" not in str(error.value)
    with pytest.raises(SqlrecError, match='Did you mean "user_column"'):
        rec.load(frame, user_col="who")
    assert rec.load(frame, user_column="who").loaded[0] == 1


def test_settings_can_be_a_dict():
    Path("sqlrec.toml").write_text("[rules]\nwhere = 'false'")
    config = {"default_model": "popular", "rules": {"exclude_items": ["b"]}}
    with sqlrec.connect(":memory:", config=config) as rec:
        assert rec.build(events("u1:a u2:b,c")).model.tolist() == ["popular"]
        assert rec.recommend("u1").item_id.tolist() == ["c"]
        with pytest.raises(SqlrecError, match="write=True needs a settings file"):
            rec.tune(write=True)
    with sqlrec.connect(":memory:", config={"rule": {}}) as rec, pytest.raises(SqlrecError, match='"rules"'):
        rec.build(events("u1:a"))


@pytest.mark.parametrize("engine", ["duckdb", pytest.param("postgres", marks=pytest.mark.postgres)])
def test_a_parameter_is_a_value_and_never_sql(engine, request):
    with sqlrec.connect(":memory:" if engine == "duckdb" else request.getfixturevalue("postgres").url) as rec:
        found = rec.query("select cast($1 as text) as name, 1 + $2 as number", ["x'; -- 5%", 2])
    assert found.values.tolist() == [["x'; -- 5%", 3]]


@pytest.mark.peers
@pytest.mark.parametrize("library", ["polars", "pyarrow"])
def test_polars_and_arrow_go_in_and_integer_ids_come_back(rec, library):
    module = __import__(library)
    frame = module.DataFrame if library == "polars" else module.table
    rec.load(frame({"item_id": [10, 20], "title": ["tea", "jam"]}), "items")
    rec.build(frame({"user_id": [1, 2, 2], "item_id": [10, 10, 20]}), model="item-knn")
    assert rec.recommend(1)[["user_id", "item_id", "title"]].values.tolist() == [[1, 20, "jam"]]
    assert rec.recommend(histories=frame({"user_id": [7], "item_id": [20]})).item_id.tolist() == [10]


@pytest.mark.peers
def test_the_example_notebook_runs():
    import nbclient
    import nbformat

    notebook = nbformat.read(DOCS / "notebook.ipynb", as_version=4)
    nbclient.execute(notebook, cwd=str(DOCS))
    assert "ndcg" in notebook.cells[-2].outputs[-1]["data"]["text/plain"]
