"""Each page's list on public logs, against the simple model that a site would otherwise use."""

import re
from statistics import fmean

import pandas as pd
import pytest

import sqlrec

pytestmark = [pytest.mark.real_data, pytest.mark.xdist_group("pages")]
FILLERS = {"SET", "AND", "THE", "WITH"}


@pytest.fixture(scope="module")
def orders(shared):
    return pd.read_csv(shared / "online-retail" / "orders.csv.gz", dtype=str)


@pytest.fixture(scope="module")
def titles(orders):
    return (
        orders.dropna(subset="Description").groupby("StockCode").Description.agg(lambda all_: all_.mode()[0])
    )


@pytest.fixture(scope="module")
def shop(orders):
    """Online Retail with no titles, so that the lists come from the orders alone."""
    with sqlrec.connect(":memory:") as rec:
        rec.build(orders.drop(columns="Description"), model=["auto", "popular"])
        yield rec


def test_similar_items_share_title_words_more_often_than_cosines_do(shop, titles):
    words = {item: set(re.findall("[A-Z]{3,}", title)) - FILLERS for item, title in titles.items()}
    pairs = shop.query("select model, item_id, similar_id from all_similar_items where rank <= 10")
    pairs = pairs[pairs.item_id.isin(pairs.item_id[pairs.model == "popular"])]
    related = [bool(words.get(a, set()) & words.get(b, set())) for _, a, b in pairs.values]
    shares = pairs.assign(related=related).groupby("model").related.mean()
    print(shares)
    assert shares["auto"] >= shares["popular"]


def test_a_december_shop_shows_neither_summer_nor_this_weeks_hit_on_every_page(shop, titles):
    newcomers = " ".join(titles[shop.recommend("nobody").item_id])
    assert "CHRISTMAS" in newcomers
    assert "BUNTING" not in newcomers
    for item, word in (("79321", "LIGHTS"), ("22241", "EASTER")):
        similar = " ".join(titles[shop.similar(item).similar_id])
        assert word in similar
        assert "PUNCTURE" not in similar
    assert all("REGENCY" in title for title in titles[shop.recommend(item="22423", n=3).item_id])


def test_carts_are_completed_better_than_by_ease_on_baskets(shop):
    options = {"task": "cart", "cut": "2011-12-01"}
    ours = shop.evaluate("auto", **options).set_index("model").ndcg["auto"]
    ease = shop.evaluate("ease", settings={"count_by": "baskets"}, **options).set_index("model").ndcg["ease"]
    print(ours, ease)
    assert ours >= 1.05 * ease


def test_tomorrows_news_is_found(rec, shared):
    rec.load(shared / "deskdrop" / "interactions.csv.gz")
    scores = [
        rec.evaluate("auto", cut=f"2016-{day}", horizon="1d").set_index("model").ndcg["auto"]
        for day in ("06-14", "07-19", "08-16", "09-20", "10-18", "11-22")
    ]
    print(fmean(scores))
    assert fmean(scores) >= 0.225
