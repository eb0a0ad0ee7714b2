"""Find a text file's separator, header and totals from its first and last lines.

DuckDB's own detection can take `#1001` for a comment, or drop the rows before a change of width.
"""

import csv
import re
from collections import Counter

from sqlrec.errors import SqlrecError
from sqlrec.ingest.headers import chosen_columns, roles_named
from sqlrec.ingest.options import ReadOptions
from sqlrec.ingest.text import MAX_LINE_LENGTH, TextFile

# The earlier wins a tie: `1;2,5` has a decimal comma, and `1,a|b` has a list.
SEPARATORS = ["\t", "::", ";", ",", "|"]
_SPELLED = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
MAX_TITLE_LINES = 30
TOTALS = "row of totals"
_TOTALS_LABEL = re.compile(r"((grand |sub-?)?totals?( rows| count)?|sum) ?:?", re.IGNORECASE)
_ALSO_NAMES = ("total", "totals", "sum")

csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_LENGTH))


def split(line: str, separator: str) -> list[str]:
    """One line's fields, trimmed."""
    if len(separator) > 1:
        return [cell.strip() for cell in line.split(separator)]
    cells = next(csv.reader([line.strip(" \n")], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def stated_separator(head: list[str], options: ReadOptions) -> tuple[str | None, int]:
    """What the option or Excel's `sep=;` line says, and how many lines that takes up."""
    hint = re.fullmatch(r'"?sep=(.)"?\s*', head[0])
    separator = _SPELLED.get(options.separator or "", options.separator) or (hint[1] if hint else None)
    if separator and (len(separator.encode()) > 4 or re.search(r'["\r\n]', separator)):
        raise SqlrecError(f'--separator cannot be "{separator}". Give a character such as ; or tab or space.')
    return separator, int(bool(hint))


def find_separator(head: list[str], options: ReadOptions, kind: str) -> str:
    lines = [line for line in head if line.strip()]

    def merit(separator: str) -> tuple[int, int, int]:
        rows = [cells for line in lines if len(cells := split(line, separator)) > 1]
        roles = max((roles_named(cells, options, kind) for cells in rows[:MAX_TITLE_LINES]), default=0)
        return roles, len(rows), max(Counter(map(len, rows)).values(), default=0)

    best = max(SEPARATORS, key=merit)
    roles, divided, _ = merit(best)
    if roles or 2 * divided >= len(lines):
        return best
    # Spaces are in titles and names too, so they come last.
    one_column = roles_named(lines[:1], options, kind) or 2 * merit(" ")[2] <= len(lines)
    return "," if one_column else " "


def find_header(rows: list[list[str]], options: ReadOptions, kind: str) -> int:
    """The index of the header among the first rows, below any title."""
    rows = rows[:MAX_TITLE_LINES]
    filled = [sum(map(bool, cells)) for cells in rows]
    roles = [roles_named(cells, options, kind) for cells in rows]
    named = max(range(len(rows)), key=lambda index: (roles[index], roles[index] == 1 and filled[index] > 1))
    # One known word could be a value, unless all above it is narrower.
    widest = all(width < filled[named] for width in filled[:named])
    by_position = any(map(str.isdecimal, chosen_columns(options, kind).values()))
    if (roles[named] > 1 and not by_position) or (roles[named] and widest):
        return named
    return next(index for index, width in enumerate(filled) if width >= min(2, max(filled)))


def find_totals(file: TextFile, separator: str) -> list[list[str]]:
    """The closing rows that are a word such as "Total" and numbers, unless they could well be events."""
    lines, totals = file.tail(), []
    while lines:
        cells = split(lines[-1], separator)
        label, *figures = [cell for cell in cells if cell] or [""]
        if figures and _TOTALS_LABEL.fullmatch(label) and not any(map(str.isalpha, "".join(figures))):
            totals.append(cells)
        elif figures:
            break
        lines.pop()
    above = [cells for line in lines if any(cells := split(line, separator))] if totals else []
    if not totals or all(_is_like_the_rest(cells, above, file, len(totals)) for cells in totals):
        return []
    labels = {next(filter(None, cells)) for cells in totals}
    # A line with no number may be a header, with a column called Total.
    rows = (split(line, separator) for line in file.lines() if any(label in line for label in labels))
    ids = {cell for row in rows if row not in totals and "number" in pattern(row) for cell in row}
    return [cells for cells in totals if next(filter(None, cells)) not in ids]


def _is_like_the_rest(cells: list[str], above: list[list[str]], file: TextFile, closing: int) -> bool:
    """Whether a closing row has the form of the rows just above it, and no sum or count of them."""
    form = pattern(cells), list(map(bool, cells))
    alike = [row for row in above if (pattern(row), list(map(bool, row))) == form]
    if not alike or next(filter(None, cells)).lower() not in _ALSO_NAMES:
        return False
    rows = sum(1 for line in file.lines() if line.strip()) - closing
    for at, cell in enumerate(cells):
        figure, column = _figure(cell), [_figure(row[at]) for row in alike]
        # A count is one less than the lines if there is a header.
        if figure not in column and (figure in (rows, rows - 1) or figure >= sum(column) > 0):
            return False
    return True


def _figure(cell: str) -> float:
    """The size of a number, whichever marks it has, or else 0."""
    cell = re.sub(r"[., ](?=\d{3}\b)", "", cell)
    return float(cell.replace(",", ".")) if re.fullmatch(r"\d+([.,]\d+)?", cell) else 0


def is_data(cells: list[str], below: list[list[str]], kind: str) -> bool:
    """Whether a line has no name that sqlrec knows, and has numbers or the like of the values under it."""
    if roles_named(cells, ReadOptions(), kind) or cells == [str(number) for number in range(len(cells))]:
        return False
    return "number" in pattern(cells) or any(
        cell and re.sub(r"\d+", "0", cell) == re.sub(r"\d+", "0", value)
        for row in below
        if row != cells
        for cell, value in zip(cells, row, strict=False)
    )


def pattern(cells: list[str]) -> list[str]:
    """Which cells are numbers or dates. Files with no header are told apart by this."""
    return ["number" if re.fullmatch(r"[-+]?\d[\d.,:/ TZ+-]*", cell) else "text" for cell in cells]
