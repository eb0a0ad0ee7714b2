"""CSV and its relatives. DuckDB reads them; if it refuses one, the csv module finds and mends the lines."""

import csv
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Literal

from sqlrec.dialects import Sql
from sqlrec.errors import SqlrecError
from sqlrec.ingest import shape
from sqlrec.ingest.options import ReadOptions
from sqlrec.ingest.table import Table, Workspace
from sqlrec.ingest.text import MAX_LINE_LENGTH, TextFile, literal_path

#: How a quote is written inside a field: doubled, after a backslash, or as it is because nothing is quoted.
Quoting = Literal["doubled", "backslash", "none"]
UNCLOSED = "unclosed quote"
UNCLOSED_QUOTE = "a quote is not closed where its field ends"
_WIDTH = "wrong number of fields"
_MOVIELENS = {"events": ["user", "item", "rating", "timestamp"], "items": ["item", "title", "genres"]}


@dataclass(frozen=True)
class Layout:
    separator: str
    quoting: Quoting
    width: int
    #: Lines above the data.
    skip: int


@dataclass(kw_only=True)
class Delimited(Table):
    file: TextFile
    layout: Layout
    has_header: bool
    first_row: list[str]
    #: Whether the line that was taken for a header looks like the rows below it.
    starts_with_data: bool
    #: The rows of totals that end the file. Mending leaves them out.
    totals: list[list[str]]
    #: Columns of ids. One that holds whole lines was swallowed by a stray quote.
    id_positions: tuple[int, ...] = ()
    mended: bool = False

    def locate(self, row: int) -> str:
        good = (line for line, _, fault in self._records() if not fault)
        return f"line {next(islice(good, row, None), row + self.layout.skip + 1)}"

    def next_attempt(self, workspace: Workspace, skip_bad_rows: bool) -> "Delimited":
        """After DuckDB's refusal: the file under other quoting, or a regular copy of it."""
        copy = TextFile(workspace.folder() / "mended.csv", self.label)
        dropped: Counter[str] = Counter()
        first_lines: dict[str, int] = {}
        with copy.path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n")
            for line, cells, fault in self._records():
                if not fault:
                    writer.writerow(cells)
                elif fault == UNCLOSED and (quoting := self._other_quoting(cells[0])):
                    layout = replace(self.layout, quoting=quoting)
                    return replace(self, layout=layout, relation=_relation(workspace, self.file, layout))
                elif skip_bad_rows or fault == shape.TOTALS:
                    dropped[fault] += 1
                    first_lines.setdefault(fault, line)
                else:
                    raise self._refusal(line, cells, fault)
        return replace(
            self,
            relation=_relation(workspace, copy, Layout(",", "doubled", self.layout.width, skip=0)),
            mended=True,
            dropped=dropped,
            notes=self.notes
            + [f"Skipped line {n}, the first with: {why}." for why, n in first_lines.items()],
        )

    def _other_quoting(self, line: str) -> Quoting | None:
        if self.layout.quoting != "doubled":
            return None
        if '\\"' in line:
            return "backslash"
        quoted_header = '"' in self.file.head[max(self.layout.skip - 1, 0)]
        return "none" if self.layout.separator == "\t" and not quoted_header else None

    def _refusal(self, line: int, cells: list[str], fault: str) -> SqlrecError:
        if fault == UNCLOSED:
            return bad_line(self.label, line, UNCLOSED_QUOTE)
        found = f"{len(cells)} field{'s' * (len(cells) != 1)}"
        top = "header" if self.has_header else "first row"
        return bad_line(self.label, line, f"{found}, where the {top} has {self.layout.width}")

    def _records(self) -> Iterator[tuple[int, list[str], str | None]]:
        """Each record's first line, its cells, and what is wrong with it."""
        width = self.layout.width
        # A header that ends in separators asks for no more fields.
        named = max(position for position, name in enumerate(self.names, 1) if name)
        lines = _Lines(islice(self.file.lines(), self.layout.skip, None))
        reader = _reader(lines, self.layout)
        number = self.layout.skip + 1
        while True:
            lines.taken.clear()
            try:
                cells = next(reader, None)
                unclosed = len(lines.taken) > 1 and self._swallows_lines(cells or [])
            except csv.Error:
                cells, unclosed = [], True
            if cells is None:
                return
            if unclosed:
                lines.keep_only_first()
                yield number, lines.taken[:], UNCLOSED
            elif self.totals and [cell.strip() for cell in cells] in self.totals:
                yield number, cells, shape.TOTALS
            elif len(cells) >= named and not "".join(cells[width:]).strip():
                yield number, cells[:width] + [""] * (width - len(cells)), None
            elif "".join(cells).strip(" \t\x1a"):
                yield number, cells, _WIDTH
            number += len(lines.taken)

    def _swallows_lines(self, cells: list[str]) -> bool:
        if len(cells) < self.layout.width or any(cells[self.layout.width :]):
            return True
        return any("\n" in cells[at] and self.layout.separator in cells[at] for at in self.id_positions)


def bad_line(label: str, line: int, cause: str) -> SqlrecError:
    return SqlrecError(
        f"{label}, line {line}: {cause}. Nothing was loaded. "
        "Correct the line, or leave such lines out with --skip-bad-rows."
    )


class _Lines(Iterator[str]):
    """Lines that can be given back, so that a stray quote costs its own line and no other."""

    def __init__(self, lines: Iterator[str]) -> None:
        self._lines = lines
        self._returned: deque[str] = deque()
        self.taken: list[str] = []

    def __next__(self) -> str:
        line = self._returned.popleft() if self._returned else next(self._lines)
        self.taken.append(line)
        return line

    def keep_only_first(self) -> None:
        self._returned.extendleft(reversed(self.taken[1:]))
        del self.taken[1:]


def _reader(lines: Iterator[str], layout: Layout) -> Iterator[list[str]]:
    if layout.quoting == "none":
        return (line.rstrip("\n").split(layout.separator) for line in lines)
    return csv.reader(
        lines,
        delimiter=layout.separator,
        escapechar="\\" if layout.quoting == "backslash" else None,
        skipinitialspace=True,
        strict=True,
    )


def open_delimited(workspace: Workspace, file: TextFile, options: ReadOptions, kind: str) -> Delimited:
    stated, start = shape.stated_separator(file.head, options)
    separator = stated or shape.find_separator(file.head, options, kind)
    rows = [shape.split(line, separator) for line in file.head[start:]]
    if not any(map(any, rows[: shape.MAX_TITLE_LINES])):
        raise SqlrecError(f"{file.label} has no header or rows in its first {shape.MAX_TITLE_LINES} lines.")
    top = next(index for index, cells in enumerate(rows) if any(cells))
    movielens = separator == "::" and rows[top][0].isdecimal()
    has_header = not (options.no_header or movielens)
    notes = []
    if has_header:
        header = shape.find_header(rows, options, kind)
        if header > top:
            notes.append(f"The header is on line {start + header + 1}; the lines above it are not read.")
        names, top = rows[header], header
    else:
        names = [f"column{number}" for number in range(1, len(rows[top]) + 1)]
    if movielens:
        known = ["user", "item", "tag", "timestamp"] if kind == "tags" else _MOVIELENS.get(kind, [])
        names = known if len(known) == len(names) else names
    layout = Layout(
        separator, "none" if len(separator) > 1 else "doubled", len(names), start + top + has_header
    )
    return Delimited(
        label=file.label,
        names=names,
        relation=_relation(workspace, file, layout),
        guarded=True,
        separator=separator,
        notes=notes,
        file=file,
        layout=layout,
        has_header=has_header,
        first_row=rows[top],
        starts_with_data=has_header and shape.is_data(rows[top], rows[top + 1 :], kind),
        # A catalogue's totals can stand anywhere, so sql/ingest/checks.sql finds those.
        totals=[] if kind == "items" else shape.find_totals(file, separator),
    )


def _relation(workspace: Workspace, file: TextFile, layout: Layout) -> Sql:
    return workspace.engine.render(
        "ingest/read_delimited",
        path=literal_path(file.path),
        gzipped=file.gzipped,
        layout=layout,
        max_line_bytes=MAX_LINE_LENGTH,
    )
