"""Excel and OpenDocument workbooks. A sheet is written out as CSV, and then read like any other."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from sqlrec.errors import SqlrecError
from sqlrec.ingest.delimited import Delimited, open_delimited
from sqlrec.ingest.headers import listed, roles_named
from sqlrec.ingest.options import ReadOptions
from sqlrec.ingest.shape import MAX_TITLE_LINES
from sqlrec.ingest.table import Workspace
from sqlrec.ingest.text import TextFile


def sheet_names(path: Path, label: str) -> list[str]:
    return list(_workbook(path, label).sheet_names)


def open_workbook(workspace: Workspace, path: Path, label: str, options: ReadOptions, kind: str) -> Delimited:
    book = _workbook(path, label)
    name = _choose_sheet(workspace, book, label, options, kind)
    copy = TextFile(workspace.folder() / "sheet.csv", f"{label}, sheet {name}")
    sheet = _cells(book, name, label)
    if not sheet.width:
        raise SqlrecError(f"{copy.label} is empty. Choose another with --sheet.")
    engine = workspace.engine
    with engine.registered(sheet) as cells:
        engine.execute(engine.render("ingest/write_sheet", cells=cells, path=str(copy.path)))
    return replace(open_delimited(workspace, copy, replace(options, separator=","), kind), guarded=False)


def _workbook(path: Path, label: str) -> Any:
    import fastexcel

    try:
        return fastexcel.read_excel(path.read_bytes())
    except fastexcel.FastExcelError:
        raise SqlrecError(
            f"{label} is not a workbook that can be read. If it is a zip archive, unpack it; "
            "if it has a password, save it without one."
        ) from None


def _cells(book: Any, name: str, label: str, rows: int | None = None) -> Any:
    import fastexcel

    try:
        # As text, since a column that starts with numbers would lose a later id such as C536379.
        return book.load_sheet(name, header_row=None, skip_rows=0, n_rows=rows, dtypes="string")
    except fastexcel.FastExcelError as error:
        raise SqlrecError(f"Cannot read sheet {name} of {label}: {str(error).splitlines()[0]}") from None


def _choose_sheet(workspace: Workspace, book: Any, label: str, options: ReadOptions, kind: str) -> str:
    names: list[str] = book.sheet_names
    if options.sheet is not None:
        by_position = {str(number): name for number, name in enumerate(names, 1)}
        if chosen := (by_position | {name.casefold(): name for name in names}).get(options.sheet.casefold()):
            return chosen
        raise SqlrecError(f'{label} has no sheet "{options.sheet}". Give --sheet one of: {listed(names)}.')
    if len(names) == 1:
        return names[0]
    tops = {name: _top_rows(workspace, _cells(book, name, label, MAX_TITLE_LINES)) for name in names}
    filled = [name for name in names if tops[name]] or names[:1]
    headed = [name for name in filled if any(roles_named(cells, options, kind) for cells in tops[name])]
    if len(headed or filled) > 1:
        raise SqlrecError(f"{label} has several sheets: {listed(filled)}. Choose one with --sheet.")
    return (headed or filled)[0]


def _top_rows(workspace: Workspace, sheet: Any) -> list[list[str]]:
    if not sheet.width:
        return []
    engine = workspace.engine
    with engine.registered(sheet) as cells:
        return [[cell or "" for cell in row] for row in engine.rows(engine.all_rows(cells)).values]
