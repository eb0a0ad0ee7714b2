"""Print results on standard output and notices on standard error, with users' text kept as text."""

import csv
import io
import json
import logging
import math
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from typing import Any

from sqlrec.errors import SqlrecError
from sqlrec.rows import Rows
from sqlrec.spreadsheet import as_text

# Control characters, and the marks that reverse the direction of what follows.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str, keep_lines: bool = False) -> str:
    def visible(match: re.Match[str]) -> str:
        return match[0] if keep_lines and match[0] == "\n" else ascii(match[0])[1:-1]

    return _UNPRINTABLE.sub(visible, text)


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        print(prefix + printable(record.getMessage(), keep_lines=True), file=sys.stderr)


@contextmanager
def notices_on_stderr() -> Iterator[None]:
    log, handler = logging.getLogger("sqlrec"), _Notices()
    level = log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)


def allow_any_text() -> None:
    """A file or pipe gets UTF-8, which `load` reads back. A terminal gets escapes for what it cannot show."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")


def show(rows: Rows, format: str) -> None:
    {"table": _table, "csv": _csv, "json": _json}[format](rows)


def _json(rows: Rows) -> None:
    def plain(value: Any) -> Any:
        if isinstance(value, list):
            return [plain(each) for each in value]
        value = float(value) if isinstance(value, Decimal) else value
        return None if isinstance(value, float) and not math.isfinite(value) else value

    if repeated := [name for name in rows.columns if rows.columns.count(name) > 1]:
        raise SqlrecError(
            f'JSON needs distinct column names, and "{repeated[0]}" is there twice. Rename one with `as`.'
        )
    records = [{name: plain(value) for name, value in record.items()} for record in rows.records()]
    print("[" + ",\n ".join(json.dumps(record, default=str) for record in records) + "]")


def _csv(rows: Rows) -> None:
    on_terminal = sys.stdout.isatty()

    def cell(value: Any) -> Any:
        if isinstance(value, list | dict):
            value = json.dumps(value, default=str, ensure_ascii=False)
        if not isinstance(value, str):
            return value
        return as_text(printable(value) if on_terminal else value)

    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(map(cell, rows.columns))
    writer.writerows(map(cell, row) for row in rows.values)


def _table(rows: Rows) -> None:
    import tabulate

    tabulate.MIN_PADDING = 0
    columns = zip(*rows.values, strict=True)
    numeric = [any(isinstance(value, int | float | Decimal) for value in column) for column in columns]
    table = tabulate.tabulate(
        [list(map(_cell, row)) for row in rows.values],
        list(map(_cell, rows.columns)),
        colalign=["right" if is_number else "left" for is_number in numeric],
        disable_numparse=True,
        preserve_whitespace=True,
    )
    print(table)


def _cell(value: Any) -> str:
    if isinstance(value, float):
        # Four digits are enough for a score, but a price keeps its cents.
        return f"{value:.4g}" if abs(value) < 10 else f"{round(value, 2):.15g}"
    if isinstance(value, list):
        return ", ".join(map(_cell, value))
    return "" if value is None else printable(str(value))
