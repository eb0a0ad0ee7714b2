"""The lists that belong to no user: for a new visitor, beside an item, and for an item that is new."""

import duckdb
import pandas as pd
import pytest

import sqlrec
from tests.helpers import events

START, DAY = 1_600_000_000, 86_400
TITLES = pd.DataFrame(
    [("a", "red mug"), ("b", "green teapot"), ("c", "oak table")], columns=["item_id", "title"]
)


def log(rows):
    return pd.DataFrame(rows, columns=["user_id", "item_id", "timestamp", "basket_id"][: len(rows[0])])


def column(rec, select):
    return rec.query(select).iloc[:, 0].tolist()


def in_copy(select):
    with duckdb.connect("copy.duckdb", read_only=True) as copy:
        return copy.sql(select).fetchall()


def seasons():
    """Bunting had 300 buyers in summer. Candles have had 5 a day for the last 20 days, and mugs 1 a day."""
    rows = [(f"b{n}", "bunting", START + n % 30 * DAY) for n in range(300)]
    rows += [(f"c{n}", "candle", START + (180 + n % 20) * DAY) for n in range(100)]
    return log(rows + [(f"m{n}", "mug", START + n * DAY) for n in range(200)])


def test_a_new_visitor_and_a_short_list_get_what_is_wanted_now(rec):
    rec.build(seasons(), model="item-knn", n=3, publish="copy.duckdb")
    now, fallback = ["candle", "mug", "bunting"], "select item_id from fallback_items order by rank"
    assert column(rec, fallback) == rec.recommend("stranger").item_id.tolist() == now
    assert column(rec, "select item_id from recommendations where user_id = 'm0'") == ["candle", "bunting"]
    assert [row[0] for row in in_copy(fallback)] == now
    with sqlrec.connect("copy.duckdb") as copy:
        assert copy.recommend("stranger").item_id.tolist() == now
    rec.build(model="popular", n=3, default=True)
    assert column(rec, fallback) == ["bunting", "mug", "candle"]


def test_where_tastes_hold_steady_all_time_is_counted(rec):
    rows = [
        (f"{item}{n}", item, START + n % 50 * DAY)
        for item, count in [("a", 200), ("b", 100)]
        for n in range(count)
    ]
    rec.build(log(rows), model="item-knn")
    assert rec.query("select item_id, score from fallback_items").values.tolist() == [["a", 200], ["b", 100]]


def test_what_only_guests_bought_is_popular_and_obeys_the_rules(rec):
    rows = [("ann", "tea", START, "1"), ("bob", "tea", START, "2"), ("bob", "jam", START, "2")]
    rec.build(log(rows + [(None, "bone", START, f"g{n}") for n in range(3)]), model="item-knn")
    listed = "select item_id, score from fallback_items order by rank"
    assert rec.query(listed).values.tolist() == [["bone", 3], ["tea", 2], ["jam", 1]]
    rec.load(pd.DataFrame({"item_id": ["tea", "new"], "available": [False, True]}), "items")
    assert (
        rec.query(listed).item_id.tolist()
        == rec.recommend("stranger").item_id.tolist()
        == ["bone", "jam", "new"]
    )


def test_bought_together_counts_baskets_and_the_copy_counts_their_owners(rec):
    # Three people have tea and soap, never in one basket. All three baskets with egg and ham are ann's.
    rows = [(user, item, START, f"{user}1") for user in ("ann", "bob", "cat") for item in ("tea", "jam")]
    rows += [(user, "soap", START, f"{user}2") for user in ("ann", "bob", "cat")]
    rows += [("ann", item, START, f"e{n}") for n in range(3) for item in ("egg", "ham")]
    rec.build(log([*rows, (None, "tea", START, "guest")]), model="item-knn", publish="copy.duckdb")
    found = rec.query("select * from bought_together").set_index("item_id")
    assert found.similar_id.to_dict() == {"tea": "jam", "jam": "tea", "egg": "ham", "ham": "egg"}
    assert found.loc["tea", ["together", "support", "confidence", "lift"]].tolist() == pytest.approx(
        [3, 0.3, 0.75, 2.5]
    )
    assert in_copy("select item_id from bought_together order by 1") == [("jam",), ("tea",)]
    assert rec.similar("tea", together=True).similar_id.tolist() == ["jam"]


def test_a_new_item_gets_neighbours_by_its_title_without_a_refit(rec):
    rec.load(TITLES, "items")
    rec.build(events("u1:a,b u2:a,b u3:a,b,c"), model="item-knn")
    rec.load(pd.DataFrame([("d", "blue mug")], columns=TITLES.columns), "items")
    stored = "select similar_id, source from similar_items where item_id = 'd'"
    assert rec.query(stored).values.tolist() == [["a", "content"]]
    assert rec.similar("d").similar_id.tolist() == ["a"]
    assert column(rec, "select count(*) from runs") == [1]


def test_the_copy_has_neighbours_by_content_and_none_that_one_person_made(rec):
    rec.load(
        pd.concat([TITLES, pd.DataFrame([("d", "blue mug"), ("e", "oak chair")], columns=TITLES.columns)]),
        "items",
    )
    rec.build(events("u1:a,b u2:a,b u3:a,b,c"), publish="copy.duckdb")
    assert in_copy("select item_id, similar_id, together, source from similar_items order by 1") == [
        ("a", "b", 3, "auto"),
        ("b", "a", 3, "auto"),
        ("c", "e", None, "content"),
        ("d", "a", None, "content"),
        ("e", "c", None, "content"),
    ]


def test_a_model_with_no_neighbours_of_its_own_says_that_they_are_cosine(rec):
    rec.build(events("u1:a,b u2:a,b"), model=["popular", "item-knn"])
    labels = rec.query("select distinct model, source from all_similar_items order by 1")
    assert labels.values.tolist() == [["item-knn", "item-knn"], ["popular", "cosine"]]


def test_a_new_item_in_a_source_table_gets_neighbours_when_asked():
    with duckdb.connect("shop.duckdb") as shop:
        shop.from_df(events("u1:a,b u2:a,b u3:a,b,c")).create("orders")
        shop.from_df(TITLES).create("products")
        with sqlrec.connect(shop, source="orders", items_source="products") as rec:
            rec.build(model="item-knn")
            shop.execute("insert into products values ('d', 'blue mug')")
            assert rec.similar("d")[["similar_id", "source"]].values.tolist() == [["a", "content"]]
            with pytest.raises(sqlrec.SqlrecError, match="does not know"):
                rec.similar("e")
