"""The tutorial's week on two real logs, checked against pandas."""

# ruff: noqa: F811
import hashlib

import pandas as pd
import pytest

from tests.shop import documented_query, shop  # noqa: F401

pytestmark = pytest.mark.real_data

RETAIL_RULES = """[rules]
where = "item_id not in ('POST', 'DOT', 'M') and price > 0"
exclude_users = ["14911.0"]
repeat_after_days = 60
max_per_category = 4
boost = "1 + price / 100"
"""
DESKDROP_SETTINGS = """[events]
event_weights = { view = 1, like = 2, bookmark = 2, follow = 3, "comment created" = 4 }

[experiment]
name = "december"
arms = { item-knn = 1, popular = 1 }

[rules]
exclude_users = [3609194402293569455]
"""


def table(shop, sql, *options):
    return pd.DataFrame(shop.rows("query", sql, *options))


def test_a_week_at_an_online_shop(shop, shared):
    orders = pd.read_csv(shared / "online-retail" / "orders.csv.gz", dtype=str)
    items = (
        orders.dropna(subset="Description")
        .assign(price=orders.UnitPrice.astype(float))
        .groupby("StockCode")
        .agg(title=("Description", "first"), price=("price", "median"))
    )
    items["category"] = items.index.str[:3] + "x"
    shop.load(orders[orders.InvoiceDate < "2011-12-09"].to_csv(index=False))
    shop.load(items.to_csv(), "--as", "items")
    shop.configure(RETAIL_RULES)
    shop.cli("build", "--model", "item-knn", "--sql-only")

    shop.load(orders[orders.InvoiceDate >= "2011-12-07"].to_csv(index=False))
    found = shop.status()
    assert found["events"]["value"] == len(orders)
    assert found["events_since_build"]["value"] == (orders.InvoiceDate >= "2011-12-09").sum()
    assert found["items_missing_from_catalogue"]["value"] == orders.StockCode.nunique() - len(items)
    shop.cli("build", "--sql-only")
    assert 0 < shop.status()["changed_share"]["value"] < 0.2

    sales = orders.assign(user_id=orders.CustomerID.str.removesuffix(".0"), units=orders.Quantity.astype(int))
    sales = sales[sales.user_id != "14911"].rename(columns={"StockCode": "item_id"})
    sales["bought"] = pd.to_datetime(sales.InvoiceDate).where(sales.units > 0)
    kept = sales.groupby(["user_id", "item_id"], as_index=False).agg(
        units=("units", "sum"), bought=("bought", "max")
    )
    kept = kept[kept.units > 0]
    lists = table(shop, "select * from recommendations").join(items, on="item_id")
    assert lists.groupby("user_id").size().tolist() == [10] * sales.user_id.nunique()
    assert lists.groupby(["user_id", "category"]).size().max() == 4
    assert (lists.price > 0).all()
    assert not lists.item_id.isin(["POST", "DOT", "M"]).any()
    assert (sales.bought.max() - lists.merge(kept).bought.max()).days == 60

    best = shop.rows("recommend", "--user", "17850.0")[0]
    *causes, boost = shop.explain(best["item_id"], user="17850")
    buyers = kept.groupby("item_id").user_id.agg(set)
    for cause in causes:
        ours, theirs = buyers[best["item_id"]], buyers[cause["because"]]
        assert (cause["together"], cause["item_users"]) == (len(ours & theirs), len(ours))
        assert cause["contribution"] == pytest.approx(len(ours & theirs) / (len(ours) * len(theirs)) ** 0.5)
    assert sum(row["contribution"] for row in [*causes, boost]) == pytest.approx(best["score"])

    dear = shop.rows("similar", "--item", "22423", "--where", "price > 20", "-n", 8)
    assert [items.price[row["similar_id"]] > 20 for row in dear] == [True] * 8
    shop.load(f"StockCode,available\n{best['item_id']},false\n", "--as", "items")
    after = table(shop, "select item_id from recommendations")
    assert len(after) == len(lists)
    assert best["item_id"] not in set(after.item_id)


def test_a_week_at_a_news_site(shop, shared):
    log = pd.read_csv(shared / "deskdrop" / "interactions.csv.gz", dtype={"personId": str, "contentId": str})
    is_later = log.timestamp >= pd.Timestamp("2017-01-01").timestamp()
    before, later = log[~is_later], log[is_later]
    shop.load(before.to_csv(index=False))
    assert 'exclude_users = ["3609194402293569455"]' in shop.status()["heaviest_users"]["fix"]
    shop.configure(DESKDROP_SETTINGS)
    shop.cli("build", "--model", "item-knn", "--sql-only")
    shop.load(later.to_csv(index=False))

    def arm(user):
        return "item-knn" if hashlib.md5(f"december:{user}".encode()).hexdigest() < "8" else "popular"

    arrivals = later[~later.personId.isin(before.personId) & later.contentId.isin(before.contentId)]
    newcomer = next(user for user in arrivals.personId if arm(user) == "item-knn")
    read = set(later[later.personId == newcomer].contentId)
    rows = shop.rows("recommend", "--user", newcomer)
    assert rows[0]["source"] == "item-knn"
    assert rows[0]["reason"] in read
    assert not read & {row["item_id"] for row in rows}
    lines = shop.explain(rows[0]["item_id"], user=newcomer)
    assert sum(line["contribution"] for line in lines) == pytest.approx(rows[0]["score"])

    shop.cli("build", "--sql-only")
    users = pd.Series(list(set(before.personId) - {"3609194402293569455"}))
    liked = users.isin(later[later.eventType == "LIKE"].personId).groupby(users.map(arm)).agg(["size", "sum"])
    arms = shop.rows("experiment", "--goal", "like")
    assert [(row["arm"], row["users"], round(row["conversion"] * row["users"])) for row in arms] == list(
        liked.itertuples(name=None)
    )
