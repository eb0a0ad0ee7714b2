"""Excel and OpenDocument workbooks. A sheet is written out as CSV, and then read like any other."""

import csv
from dataclasses import replace
from pathlib import Path
from typing import Any

from sqlrec.errors import SqlrecError
from sqlrec.ingest.delimited import MAX_TITLE_LINES, Delimited, open_delimited, pattern
from sqlrec.ingest.headers import listed, roles_named
from sqlrec.ingest.options import ReadOptions
from sqlrec.ingest.table import Workspace
from sqlrec.ingest.text import TextFile


def sheet_names(path: Path, label: str) -> list[str]:
    return list(_workbook(path, label).sheet_names)


def open_workbook(workspace: Workspace, path: Path, label: str, options: ReadOptions, kind: str) -> Delimited:
    book = _workbook(path, label)
    names = book.sheet_names if options.sheet is None else _named(book.sheet_names, options.sheet, label)
    sheets = {name: rows for name in names if (rows := _rows(book, name, label))}
    if not sheets:
        raise SqlrecError(f"{label}, sheet {listed(names)} is empty. Choose another with --sheet.")
    headers = {
        name: max(rows[:MAX_TITLE_LINES], key=lambda cells: roles_named(cells, options, kind))
        for name, rows in sheets.items()
    }
    headed = [name for name in sheets if roles_named(headers[name], options, kind)]
    chosen = list(sheets) if options.sheet else headed or list(sheets)
    # A sheet with no header, whose rows look like the chosen one's, may well continue it.
    rivals = [n for n in sheets if n in chosen or pattern(sheets[n][-1]) == pattern(sheets[chosen[0]][-1])]
    if len(rivals) > 1 and not options.sheet:
        raise SqlrecError(
            f"{label} has several sheets: {listed(rivals)}. Choose one with --sheet, or read them as one table "
            f'with --sheet "{"+".join(rivals)}".'
        )
    if any(headers[name] != headers[chosen[0]] for name in headed if name in chosen):
        raise SqlrecError(
            f"The sheets {listed(chosen)} of {label} have different headers. Load them one by one."
        )
    copy = TextFile(workspace.folder() / "sheet.csv", f"{label}, sheet {'+'.join(chosen)}")
    with copy.path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(cells for name in chosen for cells in sheets[name])
    table = open_delimited(workspace, copy, replace(options, separator=","), kind)
    if others := [name for name in sheets if name not in chosen]:
        table.notes.append(f"Sheets not read: {listed(others)} (--sheet says otherwise).")
    return replace(table, guarded=False)


def _workbook(path: Path, label: str) -> Any:
    import python_calamine

    try:
        with path.open("rb") as file:
            return python_calamine.load_workbook(file)
    except python_calamine.CalamineError:
        raise SqlrecError(
            f"{label} is not a workbook that can be read. If it is a zip archive, unpack it; "
            "if it has a password, save it without one."
        ) from None


def _named(names: list[str], choice: str, label: str) -> list[str]:
    sheets = {str(number): name for number, name in enumerate(names, 1)} | {n.casefold(): n for n in names}
    parts = [choice.casefold()] if choice.casefold() in sheets else choice.casefold().split("+")
    if not sheets.keys() >= set(parts):
        raise SqlrecError(f'{label} has no sheet "{choice}". Give --sheet one of: {listed(names)}.')
    return [sheets[part] for part in parts]


def _rows(book: Any, name: str, label: str) -> list[list[str]]:
    """A sheet as text. A cell that is merged over several rows counts on each."""
    import python_calamine

    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    except python_calamine.MergedCellsNotSupported:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    except python_calamine.CalamineError as error:
        raise SqlrecError(f"Cannot read sheet {name} of {label}: {error}") from None
    rows = [[_text(cell) for cell in cells] for cells in sheet.to_python(skip_empty_area=False)]
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or []:
        for cells in rows[top + 1 : bottom + 1]:
            cells[left : left + 1] = rows[top][left : left + 1]
    return rows


def _text(cell: object) -> str:
    if isinstance(cell, float):
        # A spreadsheet keeps 15 digits, and has no integers.
        return str(int(cell)) if cell.is_integer() and abs(cell) < 2**53 else f"{cell:.15g}"
    return str(cell).lower() if isinstance(cell, bool) else str(cell)
