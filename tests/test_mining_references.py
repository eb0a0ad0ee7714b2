"""Mining against published counts, mlxtend, and another engine."""

import pandas as pd
import pytest

import sqlrec
from tests.mining_helpers import counts_of, frame, measures_of, random_baskets
from tests.servers import postgres, spark  # noqa: F401

MEASURES = ["support", "confidence", "lift", "leverage", "conviction"]


def mined(cli, command, path, *options):
    cli(command, path, "--layout", "baskets", "-n", 1, *options)
    return cli("query", f"select count(*) as found from {command}", "--format", "json").rows[0]["found"]


@pytest.mark.real_data
@pytest.mark.parametrize(
    ("name", "support", "itemsets"),
    [
        ("retail", 0.01, 159),
        ("retail", 0.001, 7_589),
        ("retail", 0.0002, 67_186),
        ("chess", 0.8, 8_227),
        ("chess", 0.6, 254_944),
        ("mushroom", 0.2, 53_583),
        ("mushroom", 0.1, 574_431),
    ],
)
def test_the_known_counts_of_the_fimi_files(cli, shared, name, support, itemsets):
    options = ["--min-support", support, "--memory-limit", "300MB"]
    assert mined(cli, "itemsets", shared / f"baskets/{name}.dat", *options) == itemsets


@pytest.mark.real_data
@pytest.mark.parametrize("file", ["baskets/groceries.csv", "as-saved/groceries - groceries.csv"])
@pytest.mark.parametrize(("support", "rules"), [(0.001, 5_668), (0.005, 120)])
def test_groceries_has_the_rules_that_arules_reports(cli, shared, file, support, rules):
    options = ["--min-support", support, "--min-confidence", 0.5, "--max-consequent", 1]
    assert mined(cli, "rules", shared / file, *options) == rules


def assert_equal_to_mlxtend(rec, baskets, support):
    from mlxtend.frequent_patterns import association_rules, fpgrowth, fpmax
    from mlxtend.preprocessing import TransactionEncoder

    encoder = TransactionEncoder().fit(baskets)
    table = pd.DataFrame(encoder.transform(baskets), columns=encoder.columns_)

    def counts(found):
        return {tuple(sorted(row.itemsets)): round(row.support * len(baskets)) for row in found.itertuples()}

    rec.load(frame(baskets))
    itemsets = fpgrowth(table, support, use_colnames=True)
    assert counts_of(rec.itemsets(min_support=support)) == counts(itemsets)
    assert counts_of(rec.itemsets(min_support=support, maximal=True)) == counts(
        fpmax(table, support, use_colnames=True)
    )
    theirs, ours = (
        association_rules(itemsets, len(baskets), min_threshold=0),
        measures_of(rec.rules(min_support=support)),
    )
    assert len(ours) == len(theirs) > 0
    for left, right, *measures in theirs[["antecedents", "consequents", *MEASURES]].values:
        _, *values = ours[tuple(sorted(left)), tuple(sorted(right))]
        assert [float("inf") if value is None else value for value in values] == pytest.approx(measures)


@pytest.mark.peers
@pytest.mark.parametrize("seed", range(5))
def test_random_baskets_give_what_mlxtend_does(rec, seed):
    assert_equal_to_mlxtend(rec, random_baskets(seed, count=200), 0.031)


@pytest.mark.peers
@pytest.mark.real_data
def test_groceries_gives_what_mlxtend_does(rec, shared):
    lines = (shared / "baskets/groceries.csv").read_text().splitlines()
    assert_equal_to_mlxtend(
        rec, [[item.strip() for item in line.split(",") if item.strip()] for line in lines], 0.002
    )


@pytest.mark.postgres
@pytest.mark.parametrize("options", [{}, {"closed": True, "max_length": 3, "consequent": "B"}])
def test_postgresql_gives_the_same_tables(rec, postgres, options):  # noqa: F811
    # The ids mix letter cases, which the server's collation orders differently.
    orders = frame(random_baskets(1))
    postgres.put("orders", orders)
    rec.load(orders)
    options = {"min_support": 0.07, "min_confidence": 0.4, **options}
    with sqlrec.connect(postgres.url, source="orders") as warehouse:
        for _ in range(2):
            pd.testing.assert_frame_equal(warehouse.rules(**options), rec.rules(**options), check_exact=True)
        assert len(warehouse.rules(**options)) > 5
        itemsets = "select * from itemsets"
        assert counts_of(warehouse.query(itemsets)) == counts_of(rec.query(itemsets))


@pytest.mark.postgres
def test_postgresql_gives_the_same_lists_from_rules(rec, postgres):  # noqa: F811
    orders = frame(random_baskets(2)).rename(columns={"basket_id": "user_id"})
    postgres.put("orders", orders)
    rec.build(orders, model="rules")
    with sqlrec.connect(postgres.url, source="orders") as warehouse:
        warehouse.build(model="rules")
        pd.testing.assert_frame_equal(warehouse.recommend("b1"), rec.recommend("b1"))


@pytest.mark.spark
@pytest.mark.xdist_group("spark")
def test_spark_gives_the_same_rules(rec, spark):  # noqa: F811
    orders = frame(["aBc", "aBc", "aB", "Bc", "Bd"])
    spark.put("mined_orders", orders)
    with sqlrec.connect(spark.session, source="mined_orders", schema="mined") as warehouse:
        pd.testing.assert_frame_equal(warehouse.rules(min_support=0.4), rec.rules(orders, min_support=0.4))
