import logging
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import duckdb
import pandas as pd
import pytest
import sqlglot

import sqlrec
from sqlrec.dialects import DIALECTS
from sqlrec.errors import SqlrecError
from sqlrec.execution.inline import Inline
from sqlrec.pipeline.mining import levels
from sqlrec.pipeline.mining.settings import RuleFilters, Search
from sqlrec.pipeline.mining.tables import script_steps
from sqlrec.pipeline.source import Source
from sqlrec.relations import Subquery, Table
from tests.helpers import events
from tests.mining_helpers import counts_of, frame, measures_of, naive_itemsets, naive_rules, random_baskets

THIRTY = [[f"i{number}" for number in range(30)]]
ORDERS = pd.DataFrame(
    [("u1", "o1", "a"), ("u1", "o1", "b"), ("u1", "o2", "c"), ("u2", "o3", "a"), (None, "o4", "a")],
    columns=["user_id", "basket_id", "item_id"],
)


def as_floats(rules):
    return {sides: tuple(None if v is None else float(v) for v in values) for sides, values in rules.items()}


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize("bits_from", [1, 3, None])
def test_every_counting_method_finds_what_brute_force_does(rec, monkeypatch, caplog, seed, bits_from):
    monkeypatch.setattr(levels.Apriori, "_is_dense", lambda self, _: len(self.levels.tables) == bits_from)
    monkeypatch.setattr(levels, "BIT_SET_WIDTH", 25)
    # One item that is everywhere, and one that always comes with another, make twins.
    baskets = [[*basket, "all", *["with a"] * ("a" in basket)] for basket in random_baskets(seed)]
    with caplog.at_level(logging.DEBUG, "sqlrec"):
        found = rec.itemsets(frame(baskets), min_count=3)
    assert ("bit_sets" in caplog.text) == bool(bits_from)
    assert counts_of(found) == naive_itemsets(baskets, 3)
    assert list(found["size"]) == [len(items) for items in found["items"]]
    assert list(found["support"]) == [count / len(baskets) for count in found["count"]]


@pytest.mark.parametrize("dense", [True, False])
def test_the_method_follows_the_data(rec, caplog, dense):
    baskets = random_baskets(3) if dense else [(f"i{n}", f"i{n + 1}") for n in range(500)]
    with caplog.at_level(logging.DEBUG, "sqlrec"):
        rec.itemsets(frame(baskets), min_count=1, max_length=2)
    assert ("bit_sets" in caplog.text) == dense


@pytest.mark.parametrize(("seed", "confidence", "lift"), [(4, "0", "0"), (5, "0.6", "1.2"), (6, "1", "0")])
def test_rules_and_their_measures_equal_exact_fractions(rec, seed, confidence, lift):
    baskets = random_baskets(seed)
    wanted = {
        sides: values
        for sides, values in naive_rules(baskets, 4).items()
        if values[2] >= Fraction(confidence) and values[3] >= Fraction(lift)
    }
    found = rec.rules(frame(baskets), min_count=4, min_confidence=confidence, min_lift=lift)
    assert wanted
    assert measures_of(found) == as_floats(wanted)
    assert found["lift"].is_monotonic_decreasing


@pytest.mark.parametrize(
    ("options", "keeps"),
    [
        ({"max_consequent": 2}, lambda left, right: len(right) <= 2),
        ({"max_length": 3}, lambda left, right: len(left + right) <= 3),
        ({"antecedent": "c", "consequent": "e"}, lambda left, right: "c" in left and "e" in right),
        ({"item": "c"}, lambda left, right: "c" in left + right),
    ],
)
def test_filters_keep_exactly_their_rules(rec, options, keeps):
    baskets = ["abcde", "abcde", "abc", "cef", "cef", "bf"]
    everything = naive_rules(baskets, 2)
    wanted = {sides for sides in everything if keeps(*sides)}
    assert 0 < len(wanted) < len(everything)
    assert set(measures_of(rec.rules(frame(baskets), min_count=2, **options))) == wanted


@pytest.mark.parametrize("max_length", [None, 3])
@pytest.mark.parametrize("kind", ["closed", "maximal"])
def test_closed_and_maximal_hold_against_supersets_of_any_length(rec, kind, max_length):
    baskets = random_baskets(7, count=25)
    counts = naive_itemsets(baskets, 4)
    wanted = {
        items: count
        for items, count in counts.items()
        if len(items) <= (max_length or 9)
        and not any(
            set(items) < set(more) and (kind == "maximal" or counts[more] == count) for more in counts
        )
    }
    assert wanted
    assert (
        counts_of(rec.itemsets(frame(baskets), min_count=4, max_length=max_length, **{kind: True})) == wanted
    )


@pytest.mark.parametrize(("support", "kept"), [(0.07, True), (0.0700001, False)])
def test_a_support_is_inclusive_and_exact(rec, support, kept):
    found = rec.itemsets(frame(["ab"] * 7 + ["c"] * 93), min_support=support)
    assert (("a", "b") in counts_of(found)) == kept


def test_repeated_events_count_once(rec):
    found = measures_of(rec.rules(events("u1:a,a,a,b u2:a"), min_count=1))
    assert found == {(("a",), ("b",)): (1, 0.5, 0.5, 1, 0, 1), (("b",), ("a",)): (1, 0.5, 1, 1, 0, None)}


def test_baskets_are_the_transactions_unless_users_are_asked_for(rec):
    rec.load(ORDERS)
    assert counts_of(rec.itemsets(min_count=1)) == naive_itemsets(["ab", "c", "a", "a"], 1)
    assert counts_of(rec.itemsets(min_count=1, count_by="users")) == naive_itemsets(["abc", "a"], 1)


def test_returns_and_excluded_users_are_left_out():
    Path("sqlrec.toml").write_text('[rules]\nexclude_users = ["staff"]\n[events]\nhalf_life_days = 3\n')
    rows = [
        ("u1", "a", 12),
        ("u1", "a", -2),
        ("u1", "b", 2),
        ("u1", "b", -2),
        ("u2", "b", -1),
        ("staff", "c", 1),
    ]
    with sqlrec.connect(":memory:") as rec:
        found = rec.itemsets(pd.DataFrame(rows, columns=["user_id", "item_id", "quantity"]), min_count=1)
    assert found.values.tolist() == [[["a"], 1, 1, 1.0]]


def test_one_long_basket_needs_a_length(rec, caplog):
    assert len(rec.itemsets(frame(THIRTY), min_count=1, max_length=3)) == 4525
    assert "--max-length 3 ended the search" in caplog.text
    with caplog.at_level(logging.DEBUG, "sqlrec"), pytest.raises(SqlrecError, match="set `max_length`"):
        rec.itemsets(frame(THIRTY), min_count=1)
    assert "itemsets_1" in caplog.text
    assert "itemsets_2" not in caplog.text
    assert len(rec.query("select * from itemsets")) == 4525


def test_a_length_that_ends_nothing_is_not_reported(rec, caplog):
    rec.itemsets(frame(["ab", "ab"]), min_count=2, max_length=2)
    assert "--max-length" not in caplog.text


def test_the_limits_are_exact(rec):
    assert len(rec.rules(frame(["abcd"]), min_count=1, max_itemsets=15, max_rules=50)) == 50
    with pytest.raises(SqlrecError, match=r"more than 14 frequent itemsets.*`max_itemsets`"):
        rec.rules(frame(["abcd"]), min_count=1, max_itemsets=14)
    with pytest.raises(SqlrecError, match=r"more than 49 rules.*`min_confidence`"):
        rec.rules(frame(["abcd"]), min_count=1, max_rules=49)


def test_a_sample_refuses_a_level_that_is_far_too_large(rec, monkeypatch):
    monkeypatch.setattr(levels, "MOST_RESULTS", 1)
    monkeypatch.setattr(levels, "SAMPLE", 4)
    baskets = [(f"i{first}", f"i{second}") for first in range(30) for second in range(first)]
    with pytest.raises(SqlrecError, match="Going by a sample"):
        rec.itemsets(frame(baskets), min_count=1, max_itemsets=170)


def test_nothing_frequent_gives_empty_tables_and_the_best_support(rec, caplog):
    found = rec.rules(frame(["ab", "a", "c", "d"]), min_support=0.9)
    assert "The best support is 0.5 (2 of 4 baskets)" in caplog.text
    assert found.empty
    assert " ".join(found) == "antecedent consequent count support confidence lift leverage conviction rule"
    assert " ".join(rec.query("select * from itemsets")) == "items size count support"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--min-support 10", "--min-count 10"),
        ("--min-support 0", "above 0"),
        ("--min-support nan", "above 0"),
        ("", "either --min-support"),
        ("--min-support 0.1 --min-count 2", "either --min-support"),
        ("--min-count 0", "--min-count must be at least 1"),
        ("--min-count 1 --min-confidence 50", "--min-confidence must be from 0 to 1"),
        ("--min-count 1 --max-length 1", "at least 2"),
        ("--min-count 1 --consequent tea", 'No event has the item "tea"'),
        ("--min-count 1 --count-by users", "no users"),
        ("--min-count 1 -n 0", "-n must be"),
    ],
)
def test_mistakes_are_named(cli, options, message):
    Path("b.txt").write_text("a b\na c\n")
    assert message in cli("rules", "b.txt", "--layout", "baskets", *options.split(), ok=False).err


@pytest.mark.parametrize("text", ["a,b,c\na,b\nb\n", "a b  c \na b\n\nb\n", "a, b,c\r\na,b,\r\nb,,\r\n"])
def test_a_basket_file_is_mined_alone_and_leaves_the_events(cli, text):
    Path("b.txt").write_text(text)
    ORDERS.to_csv("orders.csv", index=False)
    cli("load", "orders.csv")
    found = cli("itemsets", "b.txt", "--layout", "baskets", "--min-count", 2, "--format", "json").rows
    assert [(row["items"], row["count"]) for row in found] == [(["b"], 3), (["a"], 2), (["a", "b"], 2)]
    assert len(cli("query", "select * from events", "--format", "json").rows) == len(ORDERS)


def test_the_terminal_shows_the_top_rules_with_titles_and_the_table_has_all(cli):
    frame(["abcd", "ab", "e"]).to_csv("orders.csv", index=False)
    Path("items.csv").write_text("item_id,title\nc,Cook's {{ salt }}\nd,Dill\n")
    cli("load", "orders.csv")
    cli("load", "items.csv", "--as", "items")
    shown = cli("rules", "--min-count", 1)
    assert len(shown.out.splitlines()) == 2 + 20
    assert "Cook's {{ salt }} => a, Dill" in shown.out
    assert "top 20" in shown.err
    assert len(cli("rules", "--min-count", 1, "--format", "json").rows) == 50
    with duckdb.connect("sqlrec.duckdb") as database:
        assert database.sql("select count(*) from rules where consequent = ['c', 'd']").fetchall() == [(3,)]


def test_ids_from_a_table_keep_their_type_and_order():
    database = duckdb.connect()
    database.execute("create table sales as from (values (1, 10), (1, 9), (2, 9)) as t(order_id, sku)")
    with sqlrec.connect(database, source="sales") as rec:
        assert counts_of(rec.itemsets(min_count=1, item=10)) == {(10,): 1, (9, 10): 1}


def script(dialect, search):
    steps = Inline(DIALECTS[dialect])
    results = script_steps(steps, Source(Table("events")), search, RuleFilters(min_confidence=0.5))
    return steps.select("store/all_rows", relation=Subquery(results["rules"]))


def test_unrolled_levels_give_the_same_rules(rec):
    rec.load(frame(random_baskets(8)))
    unrolled = rec.engine.rows(script("duckdb", Search(min_support=0.1, max_length=3))).frame()
    assert len(unrolled) > 20
    assert measures_of(unrolled) == measures_of(rec.rules(min_support=0.1, max_length=3, min_confidence=0.5))
    with pytest.raises(SqlrecError, match="needs --max-length"):
        script("duckdb", Search(min_support=0.1))


@pytest.mark.parametrize("dialect", ["postgres", "spark", "snowflake", "bigquery"])
def test_unrolled_levels_parse_in_each_dialect(dialect):
    text = script(dialect, Search(min_support=0.1, max_length=3, closed=True))
    assert sqlglot.parse_one(text, dialect=dialect).ctes
    assert "bit_count" not in text


def test_mining_imports_no_heavy_library():
    Path("b.txt").write_text("a b\na c\n")
    code = (
        "import atexit, sys; from sqlrec.cli import main;"
        "atexit.register(lambda: print({'pandas', 'numpy', 'numba'} & set(sys.modules)));"
        "main('rules b.txt --layout baskets --min-count 1'.split())"
    )
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "b => a" in printed
    assert printed.endswith("set()\n")


def test_orders_that_are_numbered_for_each_user_are_not_merged(rec):
    rec.load(events("u1:a,b,c u2:a,c").assign(order_number=[1, 1, 2, 1, 1]))
    found = rec.itemsets(min_count=1)
    assert {"".join(row.items): round(row.support * 3) for row in found.itertuples()} == {
        "a": 2,
        "b": 1,
        "c": 2,
        "ab": 1,
        "ac": 1,
    }


def test_itemsets_keeps_the_stored_rules(rec):
    rec.rules(ORDERS, min_count=1)
    rec.itemsets(ORDERS, min_count=2)
    assert len(rec.query("from rules")) == 2
