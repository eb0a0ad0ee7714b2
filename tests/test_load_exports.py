"""The exports that shops and sites really have."""

import gzip
import random
import re
import shlex
from collections import Counter
from datetime import datetime, timedelta
from pathlib import Path

import duckdb
import openpyxl
import pandas as pd
import pytest

from sqlrec import SqlrecError, connect
from sqlrec.commands.locating import locate, open_source
from sqlrec.execution.inline import Inline
from tests.load_helpers import check_a_table_is_read_as_a_file_is, counts, load, stored, write
from tests.test_load_files import baskets, workbook

EXPORTS = Path(__file__).parent / "exports"


def test_segment_takes_dotted_names_and_an_object_is_never_an_id(rec):
    with pytest.raises(SqlrecError, match=r"objects in .*properties\.product_id"):
        rec.load(EXPORTS / "segment.jsonl", item_column="properties")
    with pytest.raises(SqlrecError, match="is an object"):
        load(rec, 'user,item / u1,"{""id"": 1}"')
    assert counts(rec.load(EXPORTS / "segment.jsonl")) == (4, 0, 1)
    assert stored(rec, "user_id, item_id, quantity, price") == [
        ("u1", "KET", None, 30),
        ("u1", "MUG", 2, None),
        ("u2", "KET", None, None),
        ("u3", "TEA", None, None),
    ]


def test_a_list_gives_one_event_an_element_in_json_and_parquet(rec):
    visitor = "1111111.1772359100"
    duckdb.read_json(str(EXPORTS / "ga4.jsonl")).write_parquet("ga4.parquet")
    assert counts(rec.load(EXPORTS / "ga4.jsonl")) == (5, 0, 1)
    assert counts(rec.load("ga4.parquet", item_column="items.item_id")) == (0, 5, 1)
    assert stored(rec, "user_id, item_id, quantity, microsecond(timestamp) % 10") == [
        (visitor, "KET", None, 2),
        (visitor, "KET", 1, 3),
        (visitor, "MUG", 2, 3),
        ("c9", "MUG", None, 4),
        ("c9", "TEA", 1, 5),
    ]
    rec.load(pd.DataFrame({"user": ["u"], "item": [["a", "b"]]}), replace=True)
    assert stored(rec) == [("u", "a"), ("u", "b")]


def test_shopify_orders_give_each_line_its_customer_and_each_item_its_title(rec):
    rec.load(EXPORTS / "shopify-orders.csv")
    assert stored(rec, "item_id", "events where user_id = 'ann@example.com'") == ["KET", "MUG"]
    rec.build(model="item-knn")
    assert rec.recommend("ann@example.com")[["item_id", "title"]].values.tolist() == [["TEA", "Tea"]]


def test_a_receipt_number_on_another_day_is_another_order(rec):
    load(
        rec,
        "user,item,date,receipt / ann,tea,2026-01-05,1 / ,mug,,1 / ,jam,2026-02-09,1 / NA,egg,2026-02-09,1",
    )
    assert stored(rec, "user_id, month(timestamp)") == [("ann", 1), ("ann", 1), (None, 2), (None, 2)]


def test_merged_cells_saved_as_text_belong_to_the_order_above(rec):
    text = "order,user,date,item / 1,ann,2026-01-05,tea / ,,,mug / ,,2026-01-05,jam / ,bob,2026-01-06,tea / ,,,egg"
    assert load(rec, text) == (3, 0, 2)
    assert stored(rec, "user_id, item_id, basket_id, day(timestamp)")[1] == ("ann", "mug", "1", 5)


def test_a_merged_cell_counts_on_each_of_its_rows(rec):
    book = openpyxl.load_workbook(
        workbook(a=[["user", "item"], ["ann", "tea"], [None, "mug"], [None, "jam"]])
    )
    book.active.merge_cells("A2:A3")
    book.save("book.xlsx")
    assert counts(rec.load("book.xlsx")) == (2, 0, 1)
    assert stored(rec) == [("ann", "tea"), ("ann", "mug")]


def test_a_sheet_that_continues_the_first_is_not_dropped(rec):
    path = workbook(one=[["user", "item"], ["ann", 1]], two=[["bob", 2]])
    with pytest.raises(SqlrecError, match=r'sheet="one\+two"'):
        rec.load(path)
    assert counts(rec.load(path, sheet="one+two")) == (2, 0, 0)


@pytest.mark.parametrize(("bought", "kettles"), [("KET-L", ["KET-S", "KET-L"]), ("kettle", ["kettle"])])
def test_a_products_further_rows_keep_its_title(rec, bought, kettles):
    load(rec, f"user,item / ann,{bought}")
    rec.load(EXPORTS / "shopify-products.csv", as_="items")
    kept = "items where title = 'Steel Kettle' and vendor = 'Acme' and tags = 'kitchen'"
    assert stored(rec, "item_id", kept) == kettles


def test_a_row_that_only_adds_an_image_empties_nothing(rec):
    load(rec, "sku,name,brand,image / a,Tea,Acme,1.jpg / a,,,2.jpg", as_="items")
    assert stored(rec, "name, brand", "items") == [("Tea", "Acme")]


def test_customer_zero_is_every_guest_but_user_zero_of_many_is_a_person(rec):
    rec.load(EXPORTS / "woo-orders.csv")
    assert counts(rec.load(EXPORTS / "woo-orders.csv", null_values="0")) == (0, 6, 0)
    assert stored(rec, "user_id") == [None] * 4 + ["7", None]
    load(rec, "user,item,order / 0,a,1 / 0,b,2 / 1,a,3 / 2,b,4", replace=True)
    assert stored(rec, "user_id") == ["0", "0", "1", "2"]
    load(rec, "user,item,order / 0,a,5 / 0,b,6")
    assert None not in stored(rec, "user_id")


@pytest.mark.parametrize("items_first", [False, True])
@pytest.mark.parametrize(("kettle", "mug"), [("11", "12"), ("KET", "MUG")])
def test_a_catalogue_goes_by_the_ids_that_the_events_use(rec, kettle, mug, items_first):
    steps = [
        (write(f"user,item / ann,{kettle} / bob,{mug}"), "events"),
        (EXPORTS / "woo-products.csv", "items"),
    ]
    for path, kind in reversed(steps) if items_first else steps:
        rec.load(path, as_=kind)
    assert stored(rec, "item_id", "items where not available") == [mug]
    assert stored(rec, "available", "items where name = 'Pot'") == [True]


def test_magento_lines_are_counted_once_and_not_by_weight(rec):
    assert counts(rec.load(EXPORTS / "magento-items.csv")) == (4, 0, 1)
    assert stored(rec, "item_id, quantity") == [("TEE-M", 2), ("EBOOK", 1), ("CAP", 1), ("EBOOK", 1)]
    assert len(rec.itemsets(min_count=1)) == 5


@pytest.mark.parametrize(("no", "yes"), [("0", "1"), ("False", "True")])
def test_one_hot_rows_are_baskets(rec, no, yes):
    text = f"milk,bread,jam / {yes},{yes},{no} / {yes},{yes},{yes} / {no},{no},{yes}"
    for layout in ("table", "baskets"):
        with pytest.raises(SqlrecError, match='layout="matrix"'):
            load(rec, text, layout=layout)
    for source in (write(text), pd.read_csv("events.csv")):
        rec.load(source, layout="matrix", replace=True)
        assert baskets(rec) == [["jam"], ["milk", "bread"], ["milk", "bread", "jam"]]


@pytest.mark.parametrize("first", ["user", "", "Name"])
def test_a_user_by_item_matrix_holds_ratings(rec, first):
    text = f"{first},Alien,Brazil / ann,5,4 / bob,4,"
    with pytest.raises(SqlrecError, match='layout="matrix"'):
        load(rec, text, layout="baskets")
    load(rec, text, layout="matrix")
    assert stored(rec, "user_id, item_id, rating") == [
        ("ann", "Alien", 5),
        ("ann", "Brazil", 4),
        ("bob", "Alien", 4),
    ]


def test_the_message_for_orders_and_lines_apart_gives_a_join_that_works(cli):
    files = (
        write("order_id,user_id / 1,007", "orders.csv"),
        write("order_id,product_id / 1,1.10 / 1,2", "all lines.csv"),
    )
    hint = re.search("--select .*", cli("load", *files, ok=False).err)[0]
    cli("load", *files, *shlex.split(hint))
    assert cli("query", "select user_id, item_id from events order by 2", "--format", "csv").out.split() == [
        "user_id,item_id",
        "007,1.10",
        "007,2",
    ]


def test_select_compares_numbers_and_names_what_it_can_read(rec):
    path = write("who,what,paid / a,1.10,2.50 / b,1.1,10.00", "log.csv")
    with pytest.raises(SqlrecError, match=r'It can read "log" \(who, what, paid\)'):
        rec.load(path, select="from sales")
    rec.load(path, select="select who as user, what as item, paid as price from log where paid < 3;")
    assert stored(rec, "user_id, item_id, price") == [("a", "1.10", 2.5)]


def test_select_sees_json_as_structs_and_lists(rec):
    rec.load(EXPORTS / "segment.jsonl", select="from segment where properties.price > 20")
    assert stored(rec) == [("u1", "KET")]
    select = "select user_id, unnest(items).item_id as item from ga4 where user_id = 'c9'"
    rec.load(EXPORTS / "ga4.jsonl", select=select, replace=True)
    assert stored(rec) == [("c9", "MUG"), ("c9", "TEA")]


def test_words_for_no_value_are_no_ids(rec):
    words = [
        "(not set)",
        "NULL",
        "null",
        "None",
        "nan",
        "#N/A",
        "N/A",
        "n/a",
        "\\N",
        "NaN",
        "<NA>",
        "undefined",
    ]
    rows = [f"u,{word},1 / {word},NA,{word}" for word in words]
    assert load(rec, " / ".join(["user,item,basket", *rows, "u,NA,1"])) == (1, 0, 24)


@pytest.mark.parametrize(
    ("header", "column"),
    [
        ("user_id:token\titem_id:token\trating:float", "rating"),
        ("SessionId\tItemId\tqty_ordered", "quantity"),
        ("customer_id\tarticle_id\tLineitem quantity", "quantity"),
    ],
)
def test_other_tools_headers_are_recognised(rec, header, column):
    load(rec, f"{header} / u\ta\t3")
    assert stored(rec, f"user_id, item_id, {column}") == [("u", "a", 3)]


def test_order_lines_give_the_commonest_title_and_keep_prices(rec, caplog):
    text = "user,sku,Description,UnitPrice / a,1,Mug,2.5 / b,1,Mug,free / c,1,damaged,0 / c,2,Tea,1"
    assert load(rec, text) == (4, 0, 0)
    assert stored(rec, "price") == [2.5, None, 0, 1]
    assert 'the price "free" is not a number' in caplog.text
    assert stored(rec, "*", "items") == [("1", "Mug"), ("2", "Tea")]
    load(rec, "sku,Name / 2,Green tea", as_="items")
    load(rec, "user,sku,Description,UnitPrice / d,2,Tea,1")
    assert stored(rec, "item_id, name", "items") == [("1", "Mug"), ("2", "Green tea")]
    load(rec, text, as_="items", replace=True)
    assert stored(rec, "description", "items") == ["Mug", "Tea"]


def test_a_reviews_headline_is_no_title(rec):
    load(rec, "user,item,title / a,1,Great / b,1,Awful / c,1,Fine")
    assert "items" not in rec.store().names()


def test_each_counted_time_has_its_own_unit_in_files_and_tables(rec):
    numbers, moment = [1767607200] * 19 + [1767607200000], datetime(2026, 1, 5, 10)
    load(rec, "user,item,time / " + " / ".join(f"u{n},a{n % 2},{time}" for n, time in enumerate(numbers)))
    assert set(stored(rec, "timestamp")) == {moment}
    connection = duckdb.connect()
    connection.execute("create table log as select 'u' as user, 'a' as item, unnest(?) as time", [numbers])
    theirs = connect(connection, source="log")
    steps = Inline(theirs.engine.dialect)
    source = open_source(steps, theirs.store(), locate(theirs, theirs.store()))
    assert set(theirs.query(steps.select("store/all_rows", relation=source.events)).timestamp) == {moment}


@pytest.mark.parametrize("seed", range(2))
def test_what_strftime_writes_is_read_back(rec, seed):
    pick = random.Random(seed)
    days = ["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%y", "%d-%b-%Y", "%B %d, %Y", "%a, %d %b %Y"]
    clocks = [" %H:%M:%S", " %I:%M:%S %p", " at %H:%M:%S.000"]
    zones = {"": 0, " CET": 1, " EST": -5, " +0530": 5.5, "-03:00": -3, " Asia/Tokyo": 9, " UTC": 0}
    moments = [datetime(2001, 1, 1) + timedelta(seconds=pick.randrange(7 * 10**8)) for _ in range(200)]
    written = [
        (moment + timedelta(hours=zones[zone])).strftime(pick.choice(days) + pick.choice(clocks)) + zone
        for moment, zone in zip(moments, pick.choices(list(zones), k=200), strict=True)
    ]
    load(rec, "user;item;t_dat / u;a;2014-12-06 02 / " + " / ".join(f"u;a;{each}" for each in written))
    assert stored(rec, "timestamp") == [datetime(2014, 12, 6, 2), *moments]


def test_a_byte_order_mark_says_the_encoding(rec):
    Path("a.csv").write_bytes("user,item\nu,café\n".encode("utf-16"))
    Path("b.gz").write_bytes(gzip.compress("user,item\nv,café\n".encode("utf-8-sig")))
    rec.load("a.csv")
    rec.load("b.gz", encoding="cp1252")
    assert stored(rec, "item_id") == ["café"] * 2


@pytest.mark.parametrize(
    ("row", "message"), [("u\0v,a,1", "line 2: .* NUL"), ("u,a,1e300", "line 2: .* over the limit")]
)
def test_a_value_that_would_fail_later_is_refused_now(rec, row, message):
    with pytest.raises(SqlrecError, match=message):
        load(rec, f"user,item,rating / {row}")


@pytest.mark.parametrize(
    "text",
    [
        'sku,vector / a,"[0.5, -1]" / b,"[1, 2e-1]"',
        '{"sku":"a","vector":[0.5,-1]} / {"sku":"b","vector":[1,0.2]}',
    ],
)
def test_a_list_of_floats_is_a_list_of_numbers(rec, text):
    load(rec, text, as_="items")
    assert stored(rec, "vector", "items") == [[0.5, -1], [1, 0.2]]


@pytest.mark.parametrize(
    "text",
    [
        "order_item_id,order_id,product_id,customer_id,product_qty / 1,1,a,0,1 / 2,2,a,1,1 / 3,3,0,2,1",
        "order,customer,item / 1,0,a / 2,1,b / 3,1,c / 4,0,d / 5,38,e",
        "customer,item / 0,a / 0,b / 0,c / 7,a",
    ],
)
def test_customer_zero_is_a_guest_beside_an_admin_or_without_orders(rec, text):
    load(rec, text)
    assert "0" not in stored(rec, "user_id") + stored(rec, "item_id")


def test_a_guests_order_is_not_doubled_when_a_longer_export_shows_what_zero_is(rec):
    first = "order,customer,item / 1,0,a / 2,14,b"
    load(rec, first)
    assert load(rec, f"{first} / 3,0,c") == (1, 2, 0)
    assert stored(rec, "user_id") == [None, "14", None]


@pytest.mark.parametrize(
    ("text", "columns", "rows"),
    [
        ("customer,sku,weight,price / a,EBOOK,0,5", "quantity", [None]),
        (
            "increment_id,item_id,product_id,sku,qty_ordered / 01,1,60,T,2",
            "basket_id, item_id",
            [("01", "T")],
        ),
        (
            "user,item,qty,price / u,a,(not set),\uff11\uff12\uff10\uff10 / u,a,\uff12,3\uff0e5",
            "quantity, price",
            [(None, 1200), (2, 3.5)],
        ),
        ("user,item / u,#REF! / (none),a / nancy,n/a / nancy,nuts", "user_id, item_id", [("nancy", "nuts")]),
        (
            '{"event":"a","userId":"u","timestamp":"2026-01-01","properties":{"products":[{"sku":"A"}]}} / '
            '{"event":"b","userId":"u","timestamp":"2026-01-01","properties":{"sku":"B"}}',
            "item_id",
            ["A", "B"],
        ),
    ],
)
def test_exports_as_other_shops_set_them_up(rec, text, columns, rows):
    load(rec, text)
    assert stored(rec, columns) == rows


def test_shopifys_newer_headers_give_each_variant_its_title(rec):
    load(rec, "Title,URL handle,SKU,Price / Tee,tee,S,\uff11\uff10 / ,tee,M,11", as_="items")
    assert stored(rec, "item_id, title, price", "items") == [("S", "Tee", 10), ("M", "Tee", 11)]


def test_an_id_with_a_thousands_mark_is_refused_with_a_way_on(rec):
    text = 'user,item / "17,850",a'
    with pytest.raises(SqlrecError, match=r"17,850.*formatted as a number.*`select`"):
        load(rec, text)
    load(rec, text, select="select replace(user, ',', '') as user, item from events")
    assert stored(rec) == [("17850", "a")]


def test_a_one_hot_column_called_date_is_a_fruit(rec):
    load(rec, "fig,date,jam / 1,1,0 / 1,0,1", layout="matrix")
    assert baskets(rec) == [["fig", "date"], ["fig", "jam"]]


def test_a_table_has_the_guests_and_whole_orders_of_a_file():
    connection = duckdb.connect()
    check_a_table_is_read_as_a_file_is(
        connect(connection, source="lines"), lambda frame: connection.from_df(frame).create("lines")
    )


def test_what_only_guests_bought_is_popular(rec):
    rec.load(EXPORTS / "woo-orders.csv")
    rec.build(model="popular")
    assert rec.recommend("new").score.tolist() == [2, 1, 1, 1, 1]


def test_a_visitor_whose_user_id_is_not_set_goes_by_their_pseudo_id(rec):
    header = "event_timestamp,event_name,user_id,user_pseudo_id,item_id"
    load(rec, f"{header} / 1772359200000001,view_item,(not set),11.22,a")
    assert stored(rec) == [("11.22", "a")]


def test_padding_with_nul_is_no_part_of_a_title(rec):
    load(rec, "sku,title / a,Tea\0\0", as_="items")
    assert stored(rec, "title", "items") == ["Tea"]


@pytest.mark.parametrize("name", ["shopify-orders.csv", "woo-orders.csv", "magento-items.csv", "ga4.csv"])
def test_a_well_known_export_gives_the_same_events_from_a_table(rec, name):
    visits = "1772359200000000,view_item,,1.2,a / 1772359300000000,view_item,ann,3.4,b"
    write(f"event_timestamp,event_name,user_id,user_pseudo_id,item_id / {visits}", "ga4.csv")
    path = str(EXPORTS / name if (EXPORTS / name).exists() else name)
    rec.load(path)
    connection = duckdb.connect()
    connection.read_csv(path).create("lines")
    theirs = connect(connection, source="lines")
    steps = Inline(theirs.engine.dialect)
    events = open_source(steps, theirs.store(), locate(theirs, theirs.store())).events
    columns = "user_id::text, item_id::text, basket_id::text, epoch(timestamp), quantity"
    select = steps.select("store/all_rows", relation=events)
    assert Counter(stored(theirs, columns, f"({select})")) == Counter(stored(rec, columns))
