"""Public files load with their known counts, and only the options that a person would expect to give."""

import pytest

from sqlrec import SqlrecError
from tests.load_helpers import counts, stored

pytestmark = pytest.mark.real_data

SIZES = "count(*), count(distinct user_id), count(distinct item_id), count(distinct basket_id)"
BASKETS = {"layout": "baskets"}
BAKERY = {"no_header": True, "time_column": "1+2", "basket_column": 3, "item_column": 4}
GOODS = {"encoding": "gbk", "basket_column": "id", "item_column": "Goods"}
FILMTRUST = {"no_header": True, "rating_column": 3}


@pytest.mark.parametrize(
    ("name", "options", "sizes"),
    [
        ("online-retail/orders.csv.gz", {}, (541_909, 4372, 4070, 25_900)),
        ("as-saved/OnlineRetail.csv", {"date_order": "dmy"}, (10_000, 323, 2015, 512)),
        ("as-saved/BreadBasket_DMS.csv", BAKERY, (21_293, 0, 95, 9531)),
        ("as-saved/GoodsOrder.csv", GOODS, (43_367, 0, 169, 9835)),
        ("as-saved/groceries - groceries.csv", BASKETS, (43_367, 0, 169, 9835)),
        ("as-saved/train-purchases.csv", {}, (18_025, 4425, 11_244, 13_506)),
        ("baskets/groceries.csv", BASKETS, (43_367, 0, 169, 9835)),
        ("baskets/retail.dat", BASKETS, (908_576, 0, 16_470, 88_162)),
        ("baskets/chess.dat", BASKETS, (3196 * 37, 0, 75, 3196)),
        ("baskets/mushroom.dat", BASKETS, (8124 * 23, 0, 119, 8124)),
        ("movielens-small/ratings.csv", {}, (100_836, 610, 9724, 0)),
        ("lastfm/user_artists.dat", {}, (92_834, 1892, 17_632, 0)),
        ("filmtrust/ratings.txt", FILMTRUST, (35_497, 1508, 2071, 0)),
        ("deskdrop/interactions.csv.gz", {}, (72_312, 1895, 2987, 0)),
    ],
)
def test_events(rec, shared, name, options, sizes):
    assert counts(rec.load(shared / name, **options)) == (sizes[0], 0, 0)
    assert stored(rec, SIZES) == [sizes]


@pytest.mark.parametrize(
    ("name", "kind", "options", "rows"),
    [
        ("lastfm/artists.dat", "items", {}, 17_632),
        ("lastfm/user_friends.dat", "follows", {}, 25_434),
        ("lastfm/user_taggedartists.dat", "tags", {}, 186_479),
        ("filmtrust/trust.txt", "follows", {"no_header": True}, 1853),
        ("movielens-small/movies.csv", "items", {}, 9742),
        ("movielens-small/tags.csv", "tags", {}, 3683),
    ],
)
def test_other_tables(rec, shared, name, kind, options, rows):
    assert counts(rec.load(shared / name, as_=kind, **options)) == (rows, 0, 0)
    assert stored(rec, "count(*)", kind) == [rows]


def test_a_spreadsheets_copy_is_found_in_the_full_log(rec, shared):
    with pytest.raises(SqlrecError, match="date_order="):
        rec.load(shared / "as-saved/OnlineRetail.csv")
    rec.load(shared / "as-saved/OnlineRetail.csv", date_order="dmy")
    assert counts(rec.load(shared / "online-retail/orders.csv.gz")) == (531_909, 10_000, 0)
    assert stored(rec, "count(*) - count(user_id), count(*) filter (quantity < 0)") == [(135_080, 10_624)]


def test_names_come_back_as_written(rec, shared):
    rec.load(shared / "as-saved/GoodsOrder.csv", **GOODS)
    rec.load(shared / "lastfm/artists.dat", as_="items")
    lines = (shared / "lastfm/artists.dat").read_text(encoding="utf-8").rstrip("\n").split("\n")[1:]
    assert stored(rec, "item_id")[0] == "柑橘类水果"
    assert stored(rec, "name", "items") == [line.split("\t")[1].strip() for line in lines]


def test_every_accuracy_task_loads_whole(rec, shared):
    files = sorted(shared.glob("tasks/*/test.csv.gz"))
    assert files
    for path in files:
        loaded, _, skipped = counts(rec.load(path, replace=True))
        assert (loaded > 0, skipped) == (True, 0)
