"""Work out how a source writes its ids, numbers and times, for the macros in sql/ingest/ to read them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from sqlrec import spreadsheet
from sqlrec.dialects import Sql
from sqlrec.errors import SqlrecError
from sqlrec.ingest.known import FOOTER, TOTALS, ZONES
from sqlrec.ingest.options import ReadOptions
from sqlrec.ingest.table import Table
from sqlrec.storage import ids

#: Each role's stored column, and what it holds.
ROLES = {
    "user": ("user_id", "id"),
    "followed": ("followed_id", "id"),
    "item": ("item_id", "id"),
    "basket": ("basket_id", "id"),
    "time": ("timestamp", "time"),
    "event": ("event", "text"),
    "title": ("title", "text"),
    "tag": ("tag", "text"),
    "rating": ("rating", "number"),
    "quantity": ("quantity", "number"),
    "price": ("price", "number"),
    "weight": ("weight", "number"),
    "available": ("available", "flag"),
}
#: In microseconds.
TIME_UNITS = {"seconds": 1e6, "milliseconds": 1e3, "microseconds": 1.0, "nanoseconds": 1e-3, "excel": 86400e6}
_RUN_TOGETHER = {8: "%Y%m%d", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
# 1970 to 2099, in Excel's days.
_EXCEL_DAYS = (25569, 73050)
_PATTERN = re.compile(r"[^%]*(%-?[aAbBcdfgGhHIjmMnpSuUVwWxXyYzZ%][^%]*)+")
ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}


class Ambiguous(SqlrecError):
    """The values can be read in two ways. More of them may settle it."""


@dataclass(frozen=True)
class Cell:
    """How to read one role from a source's row."""

    role: str
    name: Sql
    holds: str
    #: The header, for messages.
    header: str
    #: None of them if the source lacks the role. A date and a time are joined; of others the first value counts.
    columns: list[Sql]
    #: How the source stores it: text, integer, float, single, time or zoned.
    stored: str
    #: Values that stand for no value.
    nulls: list[str]
    #: What an id does with a final `.0`: "keep" or "drop" it. While only the first rows have been seen:
    #: "expect" it on every id, or "expect none".
    zero: str = "keep"
    decimal_mark: str | None = None
    date_order: str | None = None
    time_unit: str | None = None
    #: Whether that is only the usual unit, and each row shows its own by its size.
    mixes_units: bool = False
    time_format: str | None = None
    #: The pattern that most times are likely to fit. It is many times quicker than taking each apart.
    usual_format: str | None = None

    def survey(self) -> str | None:
        """The template that finds out what the source's types and the options leave open."""
        if not self.columns:
            return None
        if self.holds == "time":
            is_open = self.stored not in ("time", "zoned") and not (self.time_unit or self.time_format)
            return "ingest/survey_times" if is_open else None
        if self.stored == "text" and self.holds == "id":
            return "ingest/survey_ids"
        if self.stored == "text" and self.holds == "number" and not self.decimal_mark:
            return "ingest/survey_numbers"
        return None


def make_cell(table: Table, role: str, positions: list[int], options: ReadOptions) -> Cell:
    name, holds = ROLES[role]
    header = (" + " if role == "time" else " or ").join(table.names[position] for position in positions)
    types = [table.types.get(position, "VARCHAR") for position in positions]
    if any(re.match(r"STRUCT|MAP|.*\]$", each) for each in types):
        raise SqlrecError(f'"{header}" of {table.label} holds lists or objects. Give one {role} a row.')
    nulls = [*ids.NO_ID] if role in ("item", "title") else [] if role == "tag" else [*ids.NO_USER]
    if role in ("user", "followed") and options.null_values is not None:
        nulls = [value.strip() for value in options.null_values.split(",")]
    cell = Cell(
        role=role,
        name=Sql(name),
        holds=holds,
        header=header,
        columns=[Sql(f"c{position}") for position in positions],
        stored=storage(types[0]) if len(types) == 1 else "text",
        nulls=nulls,
        decimal_mark=options.decimal_mark,
        date_order=options.date_order,
    )
    if options.time_format in TIME_UNITS:
        return replace(cell, time_unit=options.time_format)
    if options.time_format and not _PATTERN.fullmatch(options.time_format):
        raise SqlrecError(
            f"--time-format takes a pattern such as %d.%m.%Y, or one of: {', '.join(TIME_UNITS)}."
        )
    return replace(cell, time_format=options.time_format)


def storage(sql_type: str) -> str:
    if re.fullmatch(r"U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?", sql_type):
        return "integer"
    if sql_type.startswith(("TIMESTAMP", "DATE")):
        return "zoned" if "ZONE" in sql_type or "TZ" in sql_type else "time"
    return {"DOUBLE": "float", "FLOAT": "single"}.get(sql_type, "text")


def text_rules(table: Table) -> dict[str, Any]:
    """What sql/ingest/cells.sql needs to clean a source's text."""
    return {
        "blanks": ids.BLANKS,
        "no_id": ids.NO_USER,
        "whole_number": ids.WHOLE_NUMBER,
        "guarded": table.guarded,
        "guard": "^'" + spreadsheet.FORMULA,
        "needs_no_guard": "'" + spreadsheet.NUMBER,
        "separator": table.separator,
        "totals": f"{TOTALS}|{FOOTER}",
        "footer": FOOTER,
        "zones": ZONES,
        "time_units": TIME_UNITS,
    }


def clear_mark(surveys: Iterable[dict[str, Any]]) -> str | None:
    """The decimal mark that rows of sql/ingest/survey_numbers.sql show, if they show one."""
    for seen in surveys:
        if seen["points"] or seen["commas"]:
            return "point" if seen["points"] >= seen["commas"] else "comma"
    return None


def decimal_mark(seen: dict[str, Any], table: Table, header: str, hint: str | None) -> str | None:
    """A column's decimal mark. None means that no value had a mark."""
    if seen["unclear"] is None or clear_mark([seen]):
        return clear_mark([seen])
    if hint:
        return hint
    # Where commas separate decimals, spreadsheets separate fields with semicolons.
    if "." in seen["unclear"] and table.separator != ";":
        return "point"
    raise Ambiguous(
        f'{table.label}: in "{header}", the mark in {seen["unclear"]} could set off decimals or thousands. '
        "Say which mark is the decimal one, with --decimal-mark point or --decimal-mark comma."
    )


def with_time_style(cell: Cell, seen: dict[str, Any], table: Table, hint: str | None) -> Cell:
    """From a row of sql/ingest/survey_times.sql."""
    where = f'{table.label}: in "{cell.header}",'
    if seen["numbers"] > seen["others"]:
        # By the median, so that a stray value cannot change how the rest are read.
        form = form_of_numbers(seen["least"], seen["median"], seen["most"])
        if form == "excel":
            raise Ambiguous(
                f"{where} {seen['median']:g} could be a spreadsheet's date or a count of seconds. "
                "Say which with --time-format excel or --time-format seconds."
            )
        unit = min(TIME_UNITS, key=lambda unit: abs(TIME_UNITS[unit] - (abs(seen["median_unit"]) or 1e6)))
        return (
            replace(cell, time_unit=unit, mixes_units=True)
            if form == "counted"
            else replace(cell, time_format=form)
        )
    if seen["example"] is None:
        return cell
    order = cell.date_order or _date_order(seen, where, hint)
    return replace(cell, date_order=order, usual_format=_format_of(seen["example"], order))


def _date_order(seen: dict[str, Any], where: str, hint: str | None) -> str:
    if seen["year_may_be_first"] and not hint:
        raise Ambiguous(
            f"{where} the date {seen['example']} could start with the year or the day. "
            "Say which with --date-order ymd, dmy or mdy."
        )
    if hint != "ymd" and (seen["day_first"] or seen["month_first"]):
        return "dmy" if seen["day_first"] >= seen["month_first"] else "mdy"
    if hint:
        return hint
    raise Ambiguous(
        f"{where} the date {seen['example']} is ambiguous: it could have the day or the month first. "
        "Say which with --date-order dmy or --date-order mdy."
    )


def _format_of(example: str, order: str) -> str | None:
    found = re.fullmatch(r"\d\d?([./-])\d\d?\1(\d\d|\d{4})( \d\d?:\d\d(:\d\d)?( [AP]M)?)?", example)
    if not found:
        return None
    mark, year, clock, seconds, half = found.groups()
    date = mark.join("%Y" if part == "y" and len(year) == 4 else f"%{part}" for part in order)
    return date + (
        f" {'%I' if half else '%H'}:%M{':%S' * bool(seconds)}{' %p' * bool(half)}" if clock else ""
    )


def form_of_numbers(least: float, usual: float, most: float) -> str:
    """What a column of numbers says about times: "excel" if it may be a spreadsheet's days, a pattern of digits
    such as %Y%m%d, or "counted" since 1970, each in the unit that sql/macros/epoch.sql finds for it."""
    digits = str(int(abs(usual)))
    if len(digits) in _RUN_TOGETHER and re.match(r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]", digits):
        return _RUN_TOGETHER[len(digits)]
    return "excel" if _EXCEL_DAYS[0] <= least and most <= _EXCEL_DAYS[1] else "counted"


def describe(cell: Cell) -> str:
    """The mapping and what was decided, for the notice."""
    details = []
    if cell.role == "user" and "0" in cell.nulls:
        details.append("0 is a guest")
    if cell.zero in ("drop", "expect"):
        details.append("without the final .0")
    if cell.holds == "number" and cell.decimal_mark == "comma":
        details.append("decimal commas")
    if cell.holds == "time":
        unit = cell.time_unit and (
            "Excel days" if cell.time_unit == "excel" else f"{cell.time_unit} since 1970"
        )
        details.append(cell.time_format or unit or ORDERS.get(cell.date_order or "", ""))
    return f"{cell.role} = {cell.header}" + "".join(f" ({detail})" for detail in details if detail)
