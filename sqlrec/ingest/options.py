"""The options that say how to read a file."""

from dataclasses import dataclass
from typing import Literal

from sqlrec.settings import setting

Kind = Literal["events", "items", "users", "follows", "tags"]


@dataclass(frozen=True)
class Columns:
    user_column: str | None = setting(None, "The column of user ids: a name, or a position from 1.")
    item_column: str | None = setting(None, "The column of item ids.")
    time_column: str | None = setting(None, "The column of times, or two joined as in date+time.")
    rating_column: str | None = setting(None, "The column of ratings.")
    quantity_column: str | None = setting(None, "The column of quantities or play counts.")
    basket_column: str | None = setting(None, "The column of basket or order ids.")
    event_column: str | None = setting(None, "The column of event types, such as view or purchase.")
    price_column: str | None = setting(None, "The column of prices, each for one unit.")
    title_column: str | None = setting(None, "In events, the column that says what the item is called.")


@dataclass(frozen=True)
class ReadOptions(Columns):
    followed_column: str | None = setting(None, "In follows, the column of users who are followed.")
    weight_column: str | None = setting(None, "In follows, the column of link weights.")
    tag_column: str | None = setting(None, "In tags, the column of tags.")
    layout: Literal["table", "baskets", "matrix"] = setting(
        "table", "One event a row, one basket a line, or one item a column."
    )
    select: str | None = setting(
        None, "A query over the files, each named by its stem. Its result is loaded."
    )
    no_header: bool = setting(False, "The first line is data.")
    separator: str | None = setting(None, "What is between fields, such as ; or tab.  [default: detected]")
    encoding: str | None = setting(None, "The text encoding, such as cp1252 or gbk.  [default: UTF-8]")
    date_order: Literal["dmy", "mdy", "ymd"] | None = setting(None, "The order of day, month and year.")
    time_format: str | None = setting(
        None, "A pattern such as %d.%m.%Y, or seconds, milliseconds, microseconds, nanoseconds or excel."
    )
    decimal_mark: Literal["point", "comma"] | None = setting(None, "Which of 1.5 and 1,5 the file writes.")
    null_values: str | None = setting(
        None, "The user ids that mean a guest, with commas.  [default: NA, NULL and the like]"
    )
    sheet: str | None = setting(
        None, "The sheet of a workbook: a name, a position from 1, or several as in 1+2."
    )
    table: str | None = setting(None, "The table to read from a PostgreSQL URL.")
    skip_bad_rows: bool = setting(False, "Leave out rows that cannot be read, and count them.")
    append: bool = setting(False, "Add events even if their columns are not named like those stored.")
    replace: bool = setting(False, "Replace what is stored, instead of adding to it.")
