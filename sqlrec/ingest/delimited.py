"""CSV and its relatives. The first lines show the separator and the header, and DuckDB reads the rows.

DuckDB's own detection can take `#1001` for a comment, and its lenient modes drop rows without an error.
So it is told the dialect, and reads strictly.
"""

import csv
import mmap
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from sqlrec.errors import SqlrecError
from sqlrec.ingest import known
from sqlrec.ingest.headers import chosen_columns, roles_named
from sqlrec.ingest.options import ReadOptions
from sqlrec.ingest.table import Table, Workspace
from sqlrec.ingest.text import MAX_LINE_LENGTH, TextFile, literal_path
from sqlrec.relations import ABSENT

# The earlier wins a tie: `1;2,5` has a decimal comma, and `1,a|b` has a list.
SEPARATORS = ["\t", "::", ";", ",", "|"]
_SPELLED = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
MAX_TITLE_LINES = 30
TOTALS, UNCLOSED, _WIDTH = "row of totals", "unclosed quote", "wrong number of fields"
#: A line that is a word such as Total and then only numbers, or a footer.
TOTALS_LINE = rf'[\s,;|"]*({known.TOTALS}"?[\s,;|][\W\d]*\d[\W\d]*|{known.FOOTER}[\s,;|"]*)'

csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_LENGTH))


@dataclass(kw_only=True)
class Delimited(Table):
    workspace: Workspace
    file: TextFile
    separator: str
    #: What stands before a quote inside a field. Empty if nothing is quoted.
    escape: str
    #: Lines above the data.
    skip: int
    has_header: bool
    first_row: list[str]
    #: Whether the line that was taken for a header looks like the rows below it.
    starts_with_data: bool
    skip_bad_rows: bool
    #: Columns of ids. One that holds whole lines was swallowed by a stray quote.
    id_positions: tuple[int, ...] = ()
    mended: bool = False

    def focus(self, roles: dict[str, list[int]]) -> None:
        self.id_positions = tuple(
            roles[role][0] for role in ("user", "followed", "item", "basket") if role in roles
        )

    def locate(self, row: int) -> str:
        good = (line for line, _, is_good in self._records() if is_good)
        return f"line {next(islice(good, row, None), row + self.skip + 1)}"

    def point_at(self, file: TextFile, skip: int) -> None:
        self.relation = self.workspace.call(
            "ingest/read_delimited",
            path=literal_path(file.path),
            gzipped=file.gzipped,
            width=len(self.names),
            separator=self.separator,
            escape=self.escape,
            skip=skip,
            max_line_bytes=MAX_LINE_LENGTH,
        )

    def _mend(self) -> bool:
        """DuckDB has refused the text. Give it only the well-formed records, and account for the other lines."""
        if self.mended:
            return False
        copy, faults = TextFile(self.workspace.folder() / "records", self.label), Counter[str]()
        with copy.path.open("wb") as file:
            for line, record, is_good in self._records():
                if is_good:
                    file.write(record + b"\n")
                    continue
                text = record.decode()
                is_closed = not self.escape or is_closed_line(text, self.separator)
                fault = TOTALS if re.fullmatch(TOTALS_LINE, text) else _WIDTH if is_closed else UNCLOSED
                is_bare = self.separator == "\t" and '"' not in "".join(self.file.head[: self.skip])
                if fault == UNCLOSED and self.escape == '"' and ('\\"' in text or is_bare):
                    self.escape = "\\" if '\\"' in text else ""
                    return self._mend()
                if fault != TOTALS and not self.skip_bad_rows:
                    count, top = (
                        len(split(text, self.separator)),
                        "header" if self.has_header else "first row",
                    )
                    cause = f"{count} field{'s' * (count != 1)}, where the {top} has {len(self.names)}"
                    raise bad_line(self.label, line, cause if is_closed else None)
                faults[fault] += 1
                if faults[fault] == 1:
                    self.notes.append(f"Skipped line {line}, the first with: {fault}.")
        self.mended, self.dropped = True, faults
        self.point_at(copy, skip=0)
        return True

    def _records(self) -> Iterator[tuple[int, bytes, bool]]:
        """Each record's line, its text, and whether it is well formed. One that is not is a single line."""
        mark = re.escape(self.separator)
        # A header that ends in separators asks for no more fields.
        needed = max(position for position, name in enumerate(self.names, 1) if name)
        fields = [
            _field(self.separator, self.escape, at in self.id_positions) for at in range(len(self.names))
        ]
        spare = "".join(mark + field for field in fields[needed:])
        padding = rf"(?:{mark}|[ \t\x1a])*+(?:\n|\Z)"
        record = re.compile(f"({mark.join(fields[:needed])})({spare})?{padding}".encode())
        blank = re.compile(padding.encode())
        path = self.file.copy_to(self.workspace.folder()).path
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
            line = 1
            while (start := text.tell()) < len(text):
                found = line > self.skip and record.match(text, start)
                written = text.read(found.end() - start) if found else text.readline()
                if found and written != b"\n":
                    yield line, found[1] + (found[2] or self.separator.encode() * len(fields[needed:])), True
                elif line > self.skip and not blank.fullmatch(written):
                    yield line, written, False
                line += written.count(b"\n")


def _field(separator: str, escape: str, is_id: bool = False) -> str:
    """The pattern of a well-formed field. An id may hold line breaks or separators, but not both."""
    mark = re.escape(separator)
    bare = f"[^{mark}\\n]*+" if len(separator.encode()) == 1 else f"(?:(?!{mark}).)*+"
    if not escape:
        return bare
    quote = '""' if escape == '"' else r"\\."
    inside = "|".join(
        f'(?:[^"{re.escape(escape)}{end}]++|{quote})*+' for end in (["\\n", mark] if is_id else [""])
    )
    return f'(?: ?"(?:{inside})"{" *+" * (separator != " ")}|(?! ?"){bare})'


def is_closed_line(line: str, separator: str) -> bool:
    """Whether each quote that opens a field on this line closes where that field ends."""
    field = _field(separator, '"')
    return bool(re.fullmatch(rf"(?: *{field}{re.escape(separator)})*+ *{field}\s*", line))


def bad_line(label: str, line: int, cause: str | None = None) -> SqlrecError:
    return SqlrecError(
        f"{label}, line {line}: {cause or 'a quote is not closed where its field ends'}. Nothing was loaded. "
        "Correct the line, or leave such lines out with --skip-bad-rows."
    )


def open_delimited(workspace: Workspace, file: TextFile, options: ReadOptions, kind: str) -> Delimited:
    stated, start = stated_separator(file.head, options)
    separator = stated or _find_separator(file.head, options, kind)
    if separator == " ":
        # Columns that are lined up have runs of spaces between them.
        squeezed = TextFile(workspace.folder() / "text", file.label)
        with squeezed.path.open("w", encoding="utf-8", newline="") as copy:
            copy.writelines(re.sub(r'("[^"]*")|( )+', r"\1\2", line.strip()) + "\n" for line in file.lines())
        file = squeezed
    rows = [split(line, separator) for line in file.head[start:]]
    if not any(map(any, rows[:MAX_TITLE_LINES])):
        raise SqlrecError(f"{file.label} has no header or rows in its first {MAX_TITLE_LINES} lines.")
    first = next(index for index, cells in enumerate(rows) if any(cells))
    movielens = (
        known.MOVIELENS.get(kind, "").split() if separator == "::" and rows[first][0].isdecimal() else None
    )
    has_header = not options.no_header and movielens is None
    top = _find_header(rows[:MAX_TITLE_LINES], options, kind) if has_header else first
    names = [re.sub(known.TYPE_SUFFIX, "", name) for name in rows[top]]
    if not has_header:
        numbered = [f"column{number}" for number in range(1, len(names) + 1)]
        names = movielens if movielens and len(movielens) == len(names) else numbered
    table = Delimited(
        label=file.label,
        names=names,
        relation=ABSENT,
        guarded=True,
        separator=separator,
        notes=[f"The header is on line {start + top + 1}; the lines above it are not read."] * (top > first),
        workspace=workspace,
        file=file,
        escape="" if len(separator) > 1 else '"',
        skip=start + top + has_header,
        has_header=has_header,
        first_row=rows[top],
        starts_with_data=has_header and _is_data(rows[top], rows[top + 1 :], kind),
        skip_bad_rows=options.skip_bad_rows,
    )
    table.point_at(file, table.skip)
    return table


def split(line: str, separator: str) -> list[str]:
    """The fields of one of the first lines, trimmed."""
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


def pattern(cells: list[str]) -> list[str]:
    """Which cells are numbers or dates. Files with no header are told apart by this."""
    return ["number" if re.fullmatch(r"[-+]?\d[\d.,:/ TZ+-]*", cell) else "text" for cell in cells]


def _find_separator(head: list[str], options: ReadOptions, kind: str) -> str:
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


def _find_header(rows: list[list[str]], options: ReadOptions, kind: str) -> int:
    """The index of the header among the first rows, below any title."""
    filled = [sum(map(bool, cells)) for cells in rows]
    roles = [roles_named(cells, options, kind) for cells in rows]
    named = max(range(len(rows)), key=lambda index: (roles[index], roles[index] == 1 and filled[index] > 1))
    # One known word could be a value, unless all above it is narrower.
    widest = all(width < filled[named] for width in filled[:named])
    by_position = any(map(str.isdecimal, chosen_columns(options, kind).values()))
    if (roles[named] > 1 and not by_position) or (roles[named] and widest):
        return named
    return next(index for index, width in enumerate(filled) if width >= min(2, max(filled)))


def _is_data(cells: list[str], below: list[list[str]], kind: str) -> bool:
    """Whether a line has no name that sqlrec knows, and has numbers or the like of the values under it."""
    if roles_named(cells, ReadOptions(), kind) or cells == [str(number) for number in range(len(cells))]:
        return False
    return "number" in pattern(cells) or any(
        cell and re.sub(r"\d+", "0", cell) == re.sub(r"\d+", "0", value)
        for row in below
        if row != cells
        for cell, value in zip(cells, row, strict=False)
    )
