"""The templates stay readable as SQL, and the worked example is what `compile` writes today."""

import re
from pathlib import Path

import jinja2
import pytest
from jinja2 import nodes

ROOT = Path(__file__).parent.parent
ON_STRINGS = {
    "join",
    "replace",
    "format",
    "split",
    "trim",
    "indent",
    "upper",
    "lower",
    "startswith",
    "endswith",
}


def builds_text(source):
    tree = jinja2.Environment().parse(source)
    names = {node.name for node in tree.find_all(nodes.Filter)}
    names |= {getattr(call.node, "attr", "") for call in tree.find_all(nodes.Call)}
    added = [side for node in tree.find_all(nodes.Add) for side in (node.left, node.right)]
    adds_text = any(isinstance(side, nodes.Const) and isinstance(side.value, str) for side in added)
    return bool(tree.find(nodes.Concat) or adds_text or names & ON_STRINGS)


@pytest.mark.parametrize(
    "source", ["{{ 'a.' ~ b }}", "{{ a + '_b' }}", "{{ a | join(', ') }}", "{{ a.replace('b', 'c') }}"]
)
def test_string_operations_are_noticed(source):
    assert builds_text(source)


def test_no_template_builds_sql_from_strings():
    templates = ROOT.glob("sql/**/*.sql")
    assert [path for path in templates if builds_text(text := path.read_text()) or "where true" in text] == []


def test_a_template_that_a_script_uses_several_times_is_titled_for_each_use(cli):
    columns = ["--time-column", "at", "--basket-column", "order_id", "--event-column", "type"]
    script = cli("compile", "--dialect", "postgres", "--model", "ensemble", *columns).out
    titles = re.findall(r"^-- \d+\. (.*)", script, re.MULTILINE)
    assert [title.partition("Number the users")[0] for title in titles if "Number the users" in title] == [
        "",
        "[user-knn] ",
        "[baskets as users] ",
        "[fallback, guests' visits as users] ",
    ]


def test_the_worked_example_is_current_and_short(cli):
    script = cli("compile", "--dialect", "duckdb", "--model", "item-knn").out
    assert script == (ROOT / "docs/item-knn.sql").read_text(), "Run `make example`."
    assert script.count("\n") <= 340
