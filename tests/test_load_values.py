"""Headers, ids, numbers and times."""

import logging
import re
from datetime import datetime
from pathlib import Path

import duckdb
import pandas as pd
import pytest

from sqlrec import SqlrecError
from sqlrec.commands.load.follows import ENDS, STARTS
from sqlrec.ingest.headers import match_columns, plain, spellings
from sqlrec.ingest.known import FALLBACKS, NAMES
from sqlrec.ingest.options import Columns, ReadOptions
from sqlrec.spreadsheet import as_text
from sqlrec.storage.ids import stored_id
from tests.load_helpers import MANY, counts, load, stored, write


def test_headers_match_whatever_their_case_spaces_and_punctuation():
    names = [
        "id",
        "sessionId",
        "Customer ID",
        "STOCK-CODE",
        "InvoiceDate",
        "plays",
        "Invoice No.",
        "item_name",
    ]
    assert match_columns(names, Columns()) == {
        "user": "Customer ID",
        "item": "STOCK-CODE",
        "time": "InvoiceDate",
        "quantity": "plays",
        "basket": "Invoice No.",
        "title": "item_name",
    }


@pytest.mark.parametrize(
    ("names", "columns", "message"),
    [
        ("user id", {}, "no item column.*It has: user, id.*--item-column"),
        ("who item", {}, "--user-column or --basket-column"),
        ("user customer item", {}, '"user" and "customer".*--user-column'),
        ("user item", {"user_column": "who"}, 'no column "who". It has: user, item'),
        ("user item", {"user_column": "2", "item_column": "item"}, "name the same column"),
    ],
)
def test_no_column_is_guessed(names, columns, message):
    with pytest.raises(SqlrecError, match=message):
        match_columns(names.split(), Columns(**columns))


def test_options_choose_or_refuse_columns_and_are_remembered_for_that_header(rec):
    load(rec, "who,user,what,weight / u1,x,a,0.3kg", user_column="WHO", item_column=3, quantity_column="none")
    load(rec, "Who,User,What,Weight / u2,x,b,1kg")
    assert stored(rec, "user_id, item_id, quantity") == [("u1", "a", None), ("u2", "b", None)]
    with pytest.raises(SqlrecError, match="`item_column`"):
        load(rec, "who,what / u3,c")


def test_ids_come_back_as_given(rec):
    odd = ["007", "1.10", "1.1", "12e3", "10-11-12", "NA", "1.0", "{{ 1 + 1 }}", "'); drop table events; --"]
    load(rec, "user,item / " + "u1,7 / " * 30_000 + " / ".join(f"u2,{item}" for item in odd))
    assert stored(rec, "item_id")[29_999:] == ["7", *odd]


def test_ids_survive_csv_output_and_a_reload(rec):
    odd = ["=1+1", "'=x", "''@y", "'plain", "-5", "'-5", "+a", "\x1b[31mred", "a;b"]
    write("user,item / " + " / ".join(f"u1,{as_text(item)}" for item in odd))
    rec.load("events.csv")
    assert stored(rec, "item_id") == odd


def test_only_text_files_have_guards_taken_off(rec):
    rec.load(pd.DataFrame({"user": ["u1"], "item": ["'=x"]}))
    assert stored(rec, "item_id") == ["'=x"]


def test_rows_without_an_item_or_an_owner_are_skipped_with_reasons(rec):
    report = rec.load(write("user,item / u1,a / u1, / ,b / ,c"))
    assert counts(report) == (1, 0, 3)
    assert report.reasons[0] == "no user or basket: 2; no item: 1"
    assert stored(rec) == [("u1", "a")]


def test_a_guests_order_is_a_basket_and_no_user(rec):
    text = "user,item,order_id / ,a,1 / NA,a,2 / N/A,a,3 / NULL,a,4 / \\N,a,5 / 0,a,6 / u1,a,NA"
    load(rec, text)
    assert stored(rec, "user_id, basket_id") == [*((None, n) for n in "12345"), ("0", "6"), ("u1", None)]
    load(rec, text, null_values=["0"], replace=True)
    assert stored(rec, "user_id")[:6] == [None, "NA", "N/A", "NULL", "\\N", None]


def test_numeric_ids_of_any_type_are_found_as_typed(rec):
    duckdb.from_df(pd.DataFrame({"user": [42], "item": [2**62 + 1], "basket": [1]})).write_parquet(
        "a.parquet"
    )
    rec.load("a.parquet")
    rec.load(pd.DataFrame({"user": [42.0, None], "item": [1.5, 7.0], "basket": [2, 3]}))
    assert stored(rec) == [("42", "4611686018427387905"), ("42", "1.5"), (None, "7")]
    assert {stored_id(rec.store().state, "user", value) for value in (42, 42.0, " 42 ")} == {"42"}


def test_a_float_that_has_lost_digits_is_no_id(rec):
    with pytest.raises(SqlrecError, match=r"row 2.*has lost digits"):
        rec.load(pd.DataFrame({"user": [1.0, 8845298781299428018.0], "item": ["a", "b"]}))


@pytest.mark.parametrize("rounded", ["1.23457E+15", "1,23457E+15", "1E+15", "1.2345678901234568e+17"])
def test_ids_that_a_spreadsheet_rounded_are_refused_however_late(rec, rounded):
    text = "user;item / " + "12e3;1+1 / " * MANY + f"u2;{rounded}"
    with pytest.raises(SqlrecError, match=f"line {MANY + 2}: .* has lost digits.*skip_bad_rows=True"):
        load(rec, text)
    assert load(rec, text, skip_bad_rows=True) == (MANY, 0, 1)


def test_accents_match_either_way_in_headers_and_in_ids(rec):
    composed, decomposed = "caf\u00e9", "cafe\u0301"
    for header, option in ((composed, decomposed), (decomposed, composed)):
        load(rec, f"user,{header} / u1,{composed} / u1,{decomposed}", item_column=option, replace=True)
        assert stored(rec, "item_id") == [composed, composed]
    assert stored_id(rec.store().state, "item", decomposed) == composed


def test_frames_of_mixed_objects_categories_and_a_named_index(rec):
    items = [7] * 5000 + ["C7"] + [7] * 2
    frame = pd.DataFrame({"user": pd.Categorical(["u1"] * len(items)), "item": items}).set_index("user")
    rec.load(frame.assign(month=pd.Period("2026-01")))
    rec.load(frame)
    assert stored(rec) == [("u1", str(item)) for item in items]
    assert frame["item"].dtype == object


def test_a_column_wholly_of_point_zero_loses_it_now_and_later(rec, caplog):
    caplog.set_level(logging.INFO)
    load(rec, "user,item,basket / 17850.0,1.0,b / NA,1.5,b")
    assert "user = user (without the final .0), item = item," in caplog.text
    load(rec, "user,item,basket / 12.0,2.0,b / x,3.0,b")
    assert stored(rec) == [("17850", "1.0"), (None, "1.5"), ("12", "2.0"), ("x", "3.0")]
    state = rec.store().state
    assert (stored_id(state, "user", "17850.0"), stored_id(state, "item", "1.0")) == ("17850", "1.0")


@pytest.mark.parametrize(
    ("early", "late", "expected"), [("1.0", "1.5", ["1.0", "1.5"]), ("", "2.0", [None, "2"])]
)
def test_the_point_zero_rule_goes_by_the_whole_column(rec, early, late, expected):
    load(rec, "user,item,basket / " + f"{early},a,b / " * MANY + f"{late},a,b")
    assert stored(rec, "user_id")[-2:] == expected


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["1.234,5", "2", "1.234"], [1234.5, 2, 1234]),
        (["1,234.5", "1,234", "1 200", "1e3"], [1234.5, 1234, 1200, 1000]),
        (["\u22122", "(3)", "4-", "n/a", "NaN"], [-2, -3, -4, None, None]),
        (["2"] * MANY + ["2,5"], [2] * MANY + [2.5]),
    ],
)
def test_numbers_in_local_spellings(rec, values, expected):
    load(rec, "user;item;quantity / " + " / ".join(f"u1;a;{value}" for value in values))
    assert stored(rec, "quantity") == expected


def test_a_mark_before_three_digits_needs_evidence_or_the_option(rec):
    with pytest.raises(SqlrecError, match=r"1\.234.*decimal_mark="):
        load(rec, "user;item;plays / u1;a;1.234")
    load(rec, "user;item;plays / u1;a;1.234", decimal_mark="comma")
    load(rec, "user;item;plays;rating / u1;a;1.234;4.5", append=True)
    load(rec, "user,item,count / u2,a,1.234", append=True)
    assert stored(rec, "quantity") == [1234, 1.234, 1.234]


def times(rec, *values, **options):
    load(rec, "user;item;time / " + " / ".join(f"u1;a;{value}" for value in values), **options)
    return stored(rec, "timestamp")


def test_dates_that_could_be_either_way_round_are_refused(rec):
    with pytest.raises(SqlrecError, match=r"03/04/2026 is ambiguous.*date_order="):
        times(rec, "03/04/2026", "05/06/2026")
    assert times(rec, "03/04/2026", date_order="dmy") == [datetime(2026, 4, 3)]


def test_one_late_date_settles_the_order_for_its_file_and_the_next(rec):
    found = times(rec, *["03/04/2026"] * MANY, "05/06/2026", "05/16/2026")
    assert found[-3:] == [datetime(2026, 3, 4), datetime(2026, 5, 6), datetime(2026, 5, 16)]
    assert times(rec, "06/07/2026")[-1] == datetime(2026, 6, 7)


def test_rows_that_depart_from_the_usual_spelling_are_still_read_right(rec):
    assert times(rec, "1/13/2026 12:05 AM", "1/14/26 1:05 PM", "2/1/2026 13:05", "2026-02-03") == [
        datetime(2026, 1, 13, 0, 5),
        datetime(2026, 1, 14, 13, 5),
        datetime(2026, 2, 1, 13, 5),
        datetime(2026, 2, 3),
    ]


def test_dates_in_both_orders_are_refused(rec):
    with pytest.raises(SqlrecError, match='line 4: "01/13/2026"'):
        times(rec, "13/01/2026", "14/01/2026", "01/13/2026")


def test_a_short_year_that_may_come_first_needs_the_option(rec):
    with pytest.raises(SqlrecError, match='date_order="ymd"'):
        times(rec, "26-03-04", "26-03-20")
    assert times(rec, "26-03-04", date_order="ymd") == [datetime(2026, 3, 4)]


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "America/Los_Angeles"])
def test_one_moment_in_many_spellings_under_any_zone(rec, zone):
    rec.engine.execute(f"set timezone = '{zone}'")
    spellings = [
        "2026-03-01 23:30:00-05:00",
        "2026-03-01 23:30-05",
        "2026-03-02T10:00:00.000+0530",
        "2026-03-02T04:30:00Z",
        "2026-03-02 04:30:00 UTC",
        "2026-03-02 05:30:00 Europe/Paris",
        "2026/3/2 4:30",
        "2.3.2026 04:30",
        "02/03/26 4:30 AM",
        "March 1st, 2026 at 11:30 p.m. -0500",
        "Mon, 02 Mar 2026 04:30:00 GMT",
        "02-Mar-26 04:30",
        "2026年3月2日 04:30",
        "2026-03-02 05:30:00 CET",
        "1/3/2026 11:30 PM EST",
        "Mon Mar 02 2026 05:30:00 GMT+0100 (Central European Standard Time)",
        "2026-03-02 05:30:00,000 +1",
        "2026-03-01 23:30:00 -0500",
    ]
    moment = datetime(2026, 3, 2, 4, 30)
    assert times(rec, *spellings, date_order="dmy") == [moment] * len(spellings)
    rec.load(pd.DataFrame({"user": ["u"], "item": ["a"], "time": [pd.Timestamp(spellings[0])]}), replace=True)
    assert stored(rec, "timestamp") == [moment]


@pytest.mark.parametrize(
    ("value", "options", "shown"),
    [
        ("1767225600", {}, "seconds since 1970"),
        ("1767225600000", {}, "milliseconds since 1970"),
        ("1767225600000000000", {}, "nanoseconds since 1970"),
        ("20260101", {}, "%Y%m%d"),
        ("20260101000000", {}, "%Y%m%d%H%M%S"),
        ("46023", {"time_format": "excel"}, "Excel days"),
        ("001 of 2026", {"time_format": "%j of %Y"}, "%j of %Y"),
    ],
)
def test_the_unit_of_a_time_is_found_and_shown(rec, caplog, value, options, shown):
    caplog.set_level(logging.INFO)
    assert times(rec, value, **options) == [datetime(2026, 1, 1)]
    assert f"time = time ({shown})" in caplog.text


@pytest.mark.parametrize(
    ("value", "options", "message"),
    [
        ("46023", {}, 'time_format="excel"'),
        ("2026-02-30", {}, "line 2"),
        ("2026-03-01 25:00", {}, "line 2"),
        ("2026-03-01 10:00:00 IST", {}, "line 2"),
        ("1e30", {}, "line 2"),
        ("2026", {"time_format": "yyyy"}, "`time_format` takes"),
        ("2026", {"time_format": "%Q"}, "`time_format`"),
    ],
)
def test_a_time_that_is_unclear_or_impossible_is_refused(rec, value, options, message):
    with pytest.raises(SqlrecError, match=message):
        times(rec, value, **options)


def test_times_far_from_the_rest_are_flagged_and_do_not_change_the_unit(rec, caplog):
    found = times(rec, 1767225600, 1767225601, 1767225602, 4070908800, 0)
    assert [each.year for each in found] == [2026, 2026, 2026, 2099, 1970]
    assert "1 row is dated in the future, up to 2099-01-01" in caplog.text
    assert "1 row is dated decades before" in caplog.text


def test_a_row_dated_2099_does_not_become_now(rec):
    load(rec, "user,item,time / u1,a,2026-01-01 / u2,a,2026-01-02 / u2,b,2026-01-02 / u3,c,2099-01-01")
    write("[events] / window_days = 30", "sqlrec.toml")
    rec.build(model="item-knn")
    assert stored(rec, "item_id, source", "recommendations where user_id = 'u1' and rank = 1") == [
        ("b", "item-knn")
    ]


def test_a_date_and_a_time_are_joined(rec):
    load(rec, "Time,Date,user,item / 12:05 AM,2026-03-04,u1,a")
    load(rec, "d,t,user,item / 2026-03-04,13:00:01,u1,a / 2026-03-05,,u1,a", time_column="d+t", append=True)
    assert stored(rec, "timestamp") == [
        datetime(2026, 3, 4, 0, 5),
        datetime(2026, 3, 4, 13, 0, 1),
        datetime(2026, 3, 5),
    ]


def test_every_option_and_header_name_is_documented(sample):
    page = (sample.parent / "docs" / "loading.md").read_text(encoding="utf-8")
    words = re.findall(r"`([\w*]+)`", page)
    documented = {plain(word) + ending for word in words for ending in ("", "id" * word.endswith("*"))}
    known = {
        name
        for roles in (*NAMES.values(), *FALLBACKS.values())
        for names in roles.values()
        for name in spellings(names)
    }
    assert known | {*STARTS, *ENDS} <= documented
    assert [name for name in vars(ReadOptions()) if "--" + name.replace("_", "-") not in page] == []


def test_an_id_that_no_spreadsheet_would_have_rounded_is_kept(rec):
    Path("codes.csv").write_text("user,item\na,1E+05\na,2E+34\n")
    rec.load("codes.csv")
    assert list(rec.query("from events").item_id) == ["1E+05", "2E+34"]
