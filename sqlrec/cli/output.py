"""Print results on standard output and notices on standard error, with users' text kept as text."""

import csv
import io
import json
import logging
import math
import re
import sys
import unicodedata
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
    columns = []
    for position, name in enumerate(rows.columns):
        values = [row[position] for row in rows.values]
        cells = [_cell(value) for value in (name, *values)]
        numeric = any(isinstance(value, int | float | Decimal) for value in values)
        width = max(map(_width, cells))
        cells.insert(1, "-" * width)
        padding = [" " * (width - _width(cell)) for cell in cells]
        columns.append(
            [pad + cell if numeric else cell + pad for cell, pad in zip(cells, padding, strict=True)]
        )
    for line in zip(*columns, strict=True):
        print("  ".join(line).rstrip())


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.4g}" if abs(value) < 1000 else f"{value:.10g}"
    if isinstance(value, list):
        return ", ".join(map(_cell, value))
    return "" if value is None else printable(str(value))


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(
        2 if unicodedata.east_asian_width(c) in "WF" else 0 if unicodedata.combining(c) else 1 for c in text
    )
