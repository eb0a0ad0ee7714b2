"""Titles and totals that look like rows."""

import gzip
from pathlib import Path

import pytest

from sqlrec.errors import SqlrecError
from tests.load_helpers import MANY, counts, load, stored

BASKETS = " / ".join(["milk,tea", "jam", "tea,jam,eggs"] * 12)


@pytest.mark.parametrize(
    ("text", "skipped"),
    [
        ("user,item / 1.0,7 / Grand Total,5021", 1),
        ("user,qty,item / 1,2,7 / Total,,1234 / ,, / ", 1),
        ('user,item,Total / 1,7,3 / Subtotal,1,3 / TOTAL:,1,"$1,234.50"', 2),
        ("date,user,item / 2026-01-02,1,7 / Total,1,1", 1),
    ],
)
def test_closing_totals_are_skipped_and_counted(rec, text, skipped):
    assert load(rec, text) == (1, 0, skipped)
    assert stored(rec) == [("1", "7")]


def test_totals_end_a_long_gzipped_file(rec):
    Path("log.gz").write_bytes(gzip.compress(b"user,item\r\n" + b"someone,7\r\n" * MANY + b"Total,%d" % MANY))
    assert counts(rec.load("log.gz")) == (MANY, 0, 1)


@pytest.mark.parametrize(
    "rows", ["Total,1 / u1,2 / Total,3", "u1,1 / Total,2 / u2,3", "u1,1 / u2,2 / Total,tea"]
)
def test_a_user_may_be_called_total(rec, rows):
    assert load(rec, f"user,item / {rows}") == (3, 0, 0)


@pytest.mark.parametrize(
    ("last", "skipped"),
    [
        ("sum,7,4", 0),
        ("Total,31,1 / Total,7,1", 0),
        ("Total,7,12", 1),
        ("Total,4,1", 1),
        ("Total,7,13", 0),
        ('Total,7,"12.00"', 1),
        ("Total,,2", 1),
        ("Grand Total,7,2", 1),
    ],
)
def test_a_last_row_like_the_others_is_an_event_unless_it_sums_or_counts_them(rec, last, skipped):
    loaded, _, found = load(rec, f"user,item,qty / al,7,1 / bo,20,5 / cy,30,2 / di,7,4 / {last}")
    assert (loaded, found) == (5 + last.count(" / ") - skipped, skipped)


def test_totals_are_no_basket(rec):
    assert load(rec, f"{BASKETS} / Total,36", layout="baskets") == (72, 0, 1)


@pytest.mark.parametrize("title", ["Sales", "Sales,March", "Sales / March"])
def test_a_first_line_unlike_every_basket_is_asked_about(rec, title):
    with pytest.raises(SqlrecError, match=r'line 1: "Sales.* could be a title.*no_header=True'):
        load(rec, f"{title} / {BASKETS}", layout="baskets")


@pytest.mark.parametrize("last", ["saffron,tea", "truffle"])
def test_a_rare_first_item_is_a_basket_if_it_comes_again_or_others_are_as_rare(rec, last):
    load(rec, f"saffron / {BASKETS} / {last}", layout="baskets")
    assert stored(rec, "item_id")[0] == "saffron"


@pytest.mark.parametrize(
    ("text", "items"),
    [
        ("order_id,product,quantity / 1,tea,2 / 1,jam,1 / 1,Total,3 / 2,tea,4 / 2,Total,4", "tea jam tea"),
        ("order_id,product,paid / 1,tea,2.5 / 1,Total,3.1 / 2,tea,4 / 2,Total,4.9", "tea tea"),
        ("order_id,product,quantity / 1,tea,2 / 1,Total,1 / 2,Total,1 / 2,jam,1", "tea Total Total jam"),
        ("order_id,product,quantity / 1,tea,2 / 1,jam,1 / 1,Total,3", "tea jam"),
        ("order_id,product / 1,Crest / 2,Crest / 2,floss / 3,Total", "Crest Crest floss Total"),
        ("user,item / ann,1 / bob,2 / Sum,3", "1 2 3"),
        ("user,item,rating / ann,10,5 / bob,20,4 / Sum,40,3", "10 20 40"),
    ],
)
def test_an_orders_total_is_no_item_but_a_toothpaste_is(rec, text, items):
    load(rec, text)
    assert stored(rec, "item_id") == items.split()


@pytest.mark.parametrize(("price", "skipped"), [(6, 0), (5, 1)])
def test_a_product_called_total_is_kept_unless_it_is_the_sum(rec, price, skipped):
    assert load(rec, f"item_id,price / Crest,2 / Oral-B,3 / Total,{price}", as_="items")[2] == skipped


@pytest.mark.parametrize("title", ["Weekly baskets", "Groceries", "Wochenmarkt"])
def test_a_short_title_above_a_few_baskets_is_no_item(rec, title):
    with pytest.raises(SqlrecError, match="could be a title"):
        load(rec, f"{title} / whole milk,bread / bread,jam / tea,egg", layout="baskets")


@pytest.mark.parametrize(
    "footer", ["End of report", "(36 rows)", "Page 1 of 1", " / Exported 2026-03-01 by Ann"]
)
def test_a_footer_is_no_basket(rec, footer):
    assert load(rec, f"{BASKETS} / {footer}", layout="baskets") == (72, 0, 1)


@pytest.mark.parametrize("footer", ["(2 rows)", "Exported by,Ann", "Generated,2026-03-01", "Rows:,2"])
def test_a_footer_is_no_event_but_the_same_words_higher_up_are(rec, footer):
    assert load(rec, f"user,item / Generated,tea / bob,jam / {footer}") == (2, 0, 1)
    assert stored(rec, "item_id") == ["tea", "jam"]


def test_a_month_above_baskets_of_rare_items_is_asked_about(rec):
    with pytest.raises(SqlrecError, match="could be a title"):
        load(rec, "March / Tea,Jam / Tea,Egg / Saffron", layout="baskets")
