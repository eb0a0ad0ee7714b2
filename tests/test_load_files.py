"""Files as people save them."""

import csv
import gzip
import io
import random
import subprocess
import sys
from datetime import date, datetime, time
from pathlib import Path

import duckdb
import openpyxl
import pandas as pd
import pytest

from sqlrec import SqlrecError
from sqlrec.ingest.text import MAX_LINE_LENGTH
from tests.load_helpers import MANY, counts, load, stored, write

TWO_ROWS = [("u1", "a", 4.5), ("u2", "b", 3.0)]


@pytest.mark.parametrize(
    "text",
    [
        "user\titem\trating / u1\ta\t4.5 / u2\tb\t3",
        "\ufeffUser ID;ITEM_ID;Rating / u1;a;4,5 / u2;b;3",
        "user|item|rating / u1|a|4.5 / u2|b|3",
        "user item rating / u1  a 4.5 / u2 b   3 ",
        "sep=; / user;item;rating / u1;a;4,5 / u2;b;3",
        'Customer order history / Exported,2026-01-05 /  / user,item,rating / u1, "a", 4.5 / u2 ,b\u00a0,3',
        "user,item,rating\r\nu1,a,4.5\nu2,b,3\r",
        "user,item,rating\ru1,a,4.5\ru2,b,3",
        " / user,item,rating, / u1,a,4.5 / ,,, /    / u2,b,3,, / ",
        '{"user": "u1", "item": "a", "rating": 4.5} /  / {"rating": 3, "item": "b", "user": "u2"}',
        '\ufeff[{"user": "u1", "item": "a", "rating": 4.5}, / {"user": "u2", "item": "b", "rating": 3}]',
    ],
)
def test_one_table_saved_in_many_ways_loads_the_same(rec, text):
    assert load(rec, text) == (2, 0, 0)
    assert stored(rec, "user_id, item_id, rating") == TWO_ROWS


def test_a_change_of_width_names_its_line_and_loads_nothing(rec):
    with pytest.raises(SqlrecError, match=r"line 4: 3 fields, where the header has 2.*skip_bad_rows=True"):
        load(rec, "user,item / u1,a / u2,b / u3,c,web / u4,d,web")
    assert rec.store().names() == []


@pytest.mark.parametrize("last", ["c", 'c"'])
def test_an_unclosed_quote_names_its_line_and_costs_no_other(rec, last):
    text = f'user,item / u1,"12 pan / u2,b / u3,{last}'
    with pytest.raises(SqlrecError, match="line 2: a quote is not closed"):
        load(rec, text)
    assert load(rec, text, skip_bad_rows=True) == (2, 0, 1)
    assert stored(rec) == [("u2", "b"), ("u3", last)]


def test_a_late_bad_value_is_found_on_its_line_past_titles_blanks_and_line_breaks(rec):
    rows = 'u1,a,1,"two\nlines" /  / ' + "u2,b,2, / " * MANY
    with pytest.raises(SqlrecError, match=f'line {MANY + 6}: "good" in "rating" is not a number'):
        load(rec, f"Report / user,item,rating,note / {rows}u3,c,good,")
    assert rec.store().names() == []


def test_skipping_accounts_for_every_line(rec):
    path = write("user,item,rating / u1,a,1 / u2 / u3,b,x / user,item,rating / u4,,1 / u5,c,2")
    report = rec.load(path, skip_bad_rows=True)
    assert counts(report) == (2, 0, 4)
    assert sorted(report.reasons[0].split("; ")) == [
        "bad rating: 1",
        "no item: 1",
        "repeated header: 1",
        "wrong number of fields: 1",
    ]


def test_one_bad_file_among_several_changes_nothing(rec):
    load(rec, "user,item / u1,a")
    with pytest.raises(SqlrecError, match=r"bad\.csv, line 2"):
        rec.load(
            [write("user,item / u2,b", "good.csv"), write("user,item / u3,c,d", "bad.csv")], replace=True
        )
    assert stored(rec) == [("u1", "a")]


@pytest.mark.parametrize(
    ("text", "items"),
    [
        (
            'user\titem / u1\t"Weird Al" Yankovic / u2\t"12 pan / u3\t7"',
            ['"Weird Al" Yankovic', '"12 pan', '7"'],
        ),
        ('user,item / u1,"a \\"b\\", c" / u2,d', ['a "b", c', "d"]),
        ("user,item / #1001,#7 / u2,'tis / u3,6\" pan / u4,o'", ["#7", "'tis", '6" pan', "o'"]),
    ],
)
def test_quotes_and_hashes_stay_in_ids(rec, text, items):
    load(rec, text)
    assert stored(rec, "item_id") == items


@pytest.mark.parametrize("seed", range(4))
def test_what_the_csv_module_writes_is_read_back(rec, seed):
    pick = random.Random(seed)

    def text(marks):
        return "x" + "".join(pick.choices(marks, k=pick.randrange(5))) + "y"

    rows = [(text("\"',;|\t\\é# "), text("\"',;|{}%_ 界"), text('",\n;')) for _ in range(60)]
    file = io.StringIO()
    writer = csv.writer(file, delimiter=",;\t|"[seed], lineterminator=pick.choice(["\n", "\r\n"]))
    writer.writerows([("user", "item", "note"), *rows])
    # Half of the files have a last line that DuckDB refuses, so that every record's form is checked.
    Path("a.csv").write_bytes((file.getvalue() + "stray\n" * (seed % 2)).encode())
    assert counts(rec.load("a.csv", skip_bad_rows=True)) == (60, 0, seed % 2)
    assert stored(rec) == [row[:2] for row in rows]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le", "gbk"])
def test_another_encoding_needs_its_name(rec, encoding):
    path = write("user,item / u1,a / u2,café", encoding=encoding)
    with pytest.raises(SqlrecError, match=r"line [13]: not UTF-8 text.*`encoding`"):
        rec.load(path)
    rec.load(path, encoding=encoding)
    assert stored(rec, "item_id") == ["a", "café"]


def test_a_late_byte_of_another_encoding_names_its_line(rec):
    with pytest.raises(SqlrecError, match=r"line 300002: not UTF-8 text.*`encoding`"):
        rec.load(write("user,item / " + "u1,a / " * 300_000 + "u2,café", encoding="cp1252"))


def test_a_remembered_encoding_serves_the_next_file_but_does_not_garble_utf8(rec):
    rec.load(write("user,item / u1,café", encoding="cp1252"), encoding="cp1252")
    rec.load(write("user,item / u2,café", encoding="cp1252"))
    rec.load(write("user,item / u3,café"))
    assert stored(rec, "item_id") == ["café"] * 3


def test_gzip_is_known_by_content_and_a_cut_one_is_refused(rec):
    packed = gzip.compress(("user,item\n" + "".join(f"u{n},i{n}\n" for n in range(100_000))).encode())
    for end in (len(packed) - 1000, len(packed) - 4):
        Path("cut.csv.gz").write_bytes(packed[:end])
        with pytest.raises(SqlrecError, match="damaged or cut short"):
            rec.load("cut.csv.gz")
    Path("whole.csv").write_bytes(packed)
    assert counts(rec.load("whole.csv")) == (100_000, 0, 0)


@pytest.mark.parametrize(
    "name", ["day[1].csv", 'it\'s "new".csv', "item=x/a.csv", "*.csv", "{{ a }}\\[b].csv"]
)
def test_a_path_is_not_a_pattern_or_a_partition(rec, name):
    write("user,item / decoy,decoy", "day1.csv")
    rec.load(write("user,item / u1,a", name))
    duckdb.from_df(pd.DataFrame({"user": ["u2"], "item": ["b"]})).write_parquet("made.parquet")
    rec.load(Path("made.parquet").rename(name))
    rec.load(write('{"user": "u3", "item": "c"}', name))
    assert stored(rec) == [("u1", "a"), ("u2", "b"), ("u3", "c")]


def test_a_folder_or_a_pattern_stands_for_its_files(rec):
    write("user,item / u1,a", "logs/1.csv")
    write("item,user / b,u2", "logs/2.csv")
    write("", "logs/_SUCCESS")
    assert counts(rec.load("logs")) == (2, 0, 0)
    assert counts(rec.load("logs/*.csv")) == (0, 2, 0)
    assert stored(rec) == [("u1", "a"), ("u2", "b")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"PAR1\x15" + b"\0" * 40, "Cannot read"),
        (b"PK\x03\x04" + b"\0" * 40, "not a workbook"),
        (b"\x28\xb5\x2f\xfd" + b"\0" * 40, "Unpack it"),
        (b'{"user": "u1", "item": "a"}\n{"user": \n', "one JSON object a line"),
        (b'{"user": "u1", "item": {"id": 1}}\n{"user": "u2", "item": "a"}', "is an object"),
        (b"user,item\nu1," + b"a" * MAX_LINE_LENGTH, "line 2: over the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_gets_a_reason(rec, content, message):
    Path("file").write_bytes(content)
    with pytest.raises(SqlrecError, match=message):
        rec.load("file")


def test_movielens_double_colons_need_no_options(rec):
    load(rec, "1::1193::5::978300760 / 1::661::3::978302109")
    load(rec, '1193::"Cuckoo", The: A Film (1975)::Drama|War', as_="items")
    assert stored(rec, "user_id, item_id, rating, timestamp")[0] == (
        "1",
        "1193",
        5,
        datetime(2000, 12, 31, 22, 12, 40),
    )
    assert stored(rec, "*", "items") == [("1193", '"Cuckoo", The: A Film (1975)', "Drama|War")]


def test_a_first_row_of_data_is_not_lost_as_a_header(rec):
    columns = {"user_column": 1, "item_column": 2, "rating_column": 3}
    with pytest.raises(SqlrecError, match="no_header=True"):
        load(rec, "1 7 2 / 1 8 4.5", **columns)
    with pytest.raises(SqlrecError, match="no_header=True"):
        load(rec, "u1,tea / u2,jam", user_column=1, item_column=2)
    with pytest.raises(SqlrecError, match="user_column=1"):
        load(rec, "1 7 2 / 1 8 4.5", no_header=True)
    assert load(rec, "1 7 2 / 1 8 4.5", no_header=True, **columns) == (2, 0, 0)
    assert load(rec, "2 7 3") == (1, 0, 0)
    assert stored(rec, "rating") == [2, 4.5, 3]


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save("book.xlsx")
    return "book.xlsx"


def test_a_workbook_keeps_late_text_ids_and_its_dates(rec):
    rows = [[17850, 536365, date(2026, 3, 4), time(8, 26), 1.125]] * 1100
    rows.append([None, "C536379", date(2026, 3, 5), time(23, 0, 5), -1])
    header = ["Customer ID", "Invoice", "Date", "Time", "Qty", "sku"]
    path = workbook(notes=[["Read me"]], orders=[["Orders"], [], header, *([*row, "007"] for row in rows)])
    assert counts(rec.load(path)) == (1101, 0, 0)
    assert stored(rec, "user_id, item_id, basket_id, timestamp, quantity")[-2:] == [
        ("17850", "007", "536365", datetime(2026, 3, 4, 8, 26), 1.125),
        (None, "007", "C536379", datetime(2026, 3, 5, 23, 0, 5), -1),
    ]


def test_several_sheets_of_events_need_a_choice(rec):
    path = workbook(
        May=[["user", "item"], ["u1", "a"]], June=[["user", "item"], ["u2", 1234567890123]], Blank=[]
    )
    with pytest.raises(SqlrecError, match=r"May, June.*`sheet`"):
        rec.load(path)
    rec.load(path, sheet="june")
    rec.load(path, sheet=1)
    assert stored(rec) == [("u2", "1234567890123"), ("u1", "a")]


def baskets(rec):
    return sorted(stored(rec, "list(item_id order by rowid)", "events group by basket_id"))


@pytest.mark.parametrize(
    "text",
    [
        "whole milk,tea /  / tea , jam,eggs",
        "whole milk;tea;; / tea;jam;eggs;",
        '# From the till / "whole milk","tea"\r\n"tea",jam, "eggs"',
        "Sales export March /  / whole milk,tea / tea,jam,eggs",
        "Sales;; / March;; / ;; / whole milk;tea; / tea;jam;eggs",
        "Item(s),Item 1,Item 2,Item 3 / 2,whole milk,tea, / 3,tea,jam,eggs",
        ",0,1,2 / 10,whole milk,tea, / 11,tea,jam,eggs",
        "order_id,items / o1,whole milk,tea / o2,tea,jam,eggs",
        'order_id,items / o1,"whole milk, tea" / o2,"tea, jam, eggs"',
        'Basket / "whole milk,tea" / "tea,jam,eggs"',
    ],
)
def test_baskets_ragged_padded_or_headed(rec, text):
    assert load(rec, text, layout="baskets") == (5, 0, 0)
    assert baskets(rec) == [["tea", "jam", "eggs"], ["whole milk", "tea"]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0 1 2  / 2  7 8", [["0", "1", "2"], ["2", "7", "8"]]),
        ("Sales, March 2026 / 2 3 4 / 1 5", [["1", "5"], ["2", "3", "4"]]),
        ("POST / 2,3", [["2", "3"], ["POST"]]),
        ("tea /  / tea,jam", [["tea"], ["tea", "jam"]]),
        ("oil /  / tea,jam /  / egg", [["egg"], ["oil"], ["tea", "jam"]]),
        ("rye bread / tea,jam", [["rye bread"], ["tea", "jam"]]),
        ("2 3 4 / 1 5", [["1", "5"], ["2", "3", "4"]]),
        ("item1,item2 / item3", [["item1", "item2"], ["item3"]]),
        ('#1,"a, ""b""",6" pan', [["#1", 'a, "b"', '6" pan']]),
    ],
)
def test_baskets_lose_no_item_to_a_header_or_a_count(rec, text, expected):
    load(rec, text, layout="baskets")
    assert baskets(rec) == expected


def test_a_line_that_could_be_a_title_or_a_basket_is_asked_about(rec):
    text = "Sales export March / whole milk,tea"
    with pytest.raises(SqlrecError, match=r"line 1: .* could be a title.*no_header=True"):
        load(rec, text, layout="baskets")
    assert load(rec, text, layout="baskets", no_header=True) == (3, 0, 0)


def test_only_an_identical_basket_file_is_already_there(rec):
    assert load(rec, "a,b / a,b", layout="baskets") == (4, 0, 0)
    assert load(rec, "a,b / a,b", layout="baskets") == (0, 4, 0)
    assert load(rec, "a,b / a,c", layout="baskets") == (4, 0, 0)
    assert len(baskets(rec)) == 4


def test_brackets_do_not_end_up_in_ids(rec):
    with pytest.raises(SqlrecError, match="in brackets"):
        load(rec, "['a', 'b'] / ['c']", layout="baskets")


def test_an_unclosed_quote_in_a_basket_names_its_line(rec):
    with pytest.raises(SqlrecError, match="line 2: a quote"):
        load(rec, 'a,b / "c,d / e', layout="baskets")
    assert load(rec, 'a,b / "c,d / e', layout="baskets", skip_bad_rows=True) == (3, 0, 1)


def test_the_command_reads_a_pipe_and_imports_no_pandas():
    script = (
        "import atexit, sys; atexit.register(lambda: print(sorted({'pandas', 'numpy'} & set(sys.modules))));"
        "from sqlrec.cli import main; main(['load', '/dev/stdin', '--format', 'csv'])"
    )
    done = subprocess.run(
        [sys.executable, "-c", script],
        input="user,sku,shop\nu1,a,x\n",
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stdout.splitlines() == ["read,loaded,already_there,skipped,reasons", "1,1,0,0,", "[]"]
    assert "user = user, item = sku. Not used: shop." in done.stderr
    with duckdb.connect("sqlrec.duckdb") as connection:
        assert connection.sql("select user_id, item_id from events").fetchall() == [("u1", "a")]
