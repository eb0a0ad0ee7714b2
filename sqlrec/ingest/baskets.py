"""--layout baskets: one basket a line, ragged or padded."""

import re
from collections import Counter
from itertools import dropwhile, islice

from sqlrec.errors import SqlrecError
from sqlrec.ingest import shape
from sqlrec.ingest.delimited import UNCLOSED, UNCLOSED_QUOTE, bad_line
from sqlrec.ingest.headers import chosen_columns, find_positions, plain, roles_named
from sqlrec.ingest.options import ReadOptions
from sqlrec.ingest.table import Table, Workspace
from sqlrec.ingest.text import MAX_LINE_LENGTH, TextFile, literal_path

_ITEM_HEADER = re.compile(r"((item|product|article|sku|good)(s|id|ids|list)?|v|col|column|unnamed)?\d*")
_TWO_WORDS = re.compile(r"[^\W\d]{2}\W* \w")
# With fewer lines of numbers, the first could equal the number of the others by chance.
_LINES_TO_TRUST_A_COUNT = 20
# A first line that shares no item with the others is suspect if at most one line in this many is like it.
_RARE_STRANGERS = 200
_FEWEST_TO_COMPARE, _MOST_TO_COMPARE = 30, 5_000


def open_baskets(workspace: Workspace, file: TextFile, options: ReadOptions) -> Table:
    """A table with a row for each item on each line."""
    stated, skip = shape.stated_separator(file.head, options)
    while not options.no_header and skip < len(file.head) - 1 and file.head[skip].startswith("# "):
        skip += 1
    above_numbers = 0 if options.no_header else _lines_above_numbers(file.head[skip:])
    separator = stated or _find_separator(file.head[skip + above_numbers :])
    rows = [shape.split(line, separator) for line in file.head[skip:]]
    header: list[str] = []
    notes = [f"The baskets start below line {skip}."] if skip else []
    if not options.no_header and (index := _find_header(rows, separator, options)) is not None:
        header, rows, skip = rows[index], rows[index + 1 :], skip + index + 1
        notes.append(f"Line {skip} is a header, not a basket (--no-header says otherwise).")
    elif not options.no_header and (titles := above_numbers or _title_lines(rows, file, skip, separator)):
        rows, skip = rows[titles:], skip + titles
        notes = [f"The baskets start below line {skip}, after a title (--no-header says otherwise)."]
    if not stated and separator == " " and any(cell.isalpha() for cells in rows for cell in cells[1:]):
        notes.append("Spaces are taken to separate the items (--separator says otherwise).")
    names = header or [f"column{number}" for number in range(1, max(map(len, rows), default=0) + 1)]
    roles = _roles(names, options, file.label)
    others = {position for positions in roles.values() for position in positions}
    others |= {at for at, name in enumerate(header) if len(header) > 1 and not _names_items(name)}
    if header and not header[0]:
        # An unnamed first column is the row number that pandas and R write.
        others.add(0)
    if not others and _starts_with_a_count([cells for cells in rows if any(cells)], bool(header)):
        others = {0}
        notes.append("The first field of each line counts its items, and is not an item.")
    kept = [position for positions in roles.values() for position in positions]
    places = {role: [2 + kept.index(position) for position in positions] for role, positions in roles.items()}
    unclosed = _unclosed_lines(file, skip, separator)
    if unclosed and not options.skip_bad_rows:
        raise bad_line(file.label, unclosed[0], UNCLOSED_QUOTE)
    totals = _lines_of_totals(file, separator)
    return Table(
        label=file.label,
        names=["each field", "each line", *(names[position] for position in kept)],
        relation=workspace.subquery(
            "ingest/read_baskets",
            path=literal_path(file.path),
            max_line_bytes=MAX_LINE_LENGTH,
            skip=skip,
            separator=separator,
            separator_pattern=re.escape(separator),
            file_id=file.digest()[:10],
            kept=kept,
            others=sorted(others),
            within=_separator_within(rows, others, file.label),
            left_out=unclosed + totals,
        ),
        guarded=True,
        roles={"item": [0], "basket": [1]} | places,
        dropped=Counter([UNCLOSED] * len(unclosed) + [shape.TOTALS] * len(totals)),
        notes=notes,
    )


def _find_separator(head: list[str]) -> str:
    def merit(mark: str) -> tuple[int, int]:
        return sum(len(shape.split(line, mark)) > 1 for line in head), sum(mark in line for line in head)

    best = max(shape.SEPARATORS, key=merit)
    return best if any(merit(best)) else " "


def _lines_above_numbers(head: list[str]) -> int:
    """How many opening lines are prose, where all the rest hold only numbers."""
    is_prose = (bool(not line.strip() or _TWO_WORDS.search(line)) for line in head)
    top = next((index for index, prose in enumerate(is_prose) if not prose), 0)
    numbers = all(re.fullmatch(r"[\d\s,;|]*", line) for line in head[top:])
    return top if numbers and top < shape.MAX_TITLE_LINES and "".join(head[:top]).strip() else 0


def _title_lines(rows: list[list[str]], file: TextFile, skip: int, separator: str) -> int:
    """How many opening lines are a title: lone cells that are no item below, and then an empty row."""
    filled = [[cell for cell in cells if cell] for cells in rows]
    top = next((index for index, cells in enumerate(filled) if len(cells) > 1), 0)
    if not any(filled):
        return 0
    while not filled[-1]:
        filled.pop()
    blanks = [index for index, cells in enumerate(filled) if not cells and any(filled[:index])]
    end = blanks[-1] + 1 if blanks and blanks[-1] < min(top, shape.MAX_TITLE_LINES) else 0
    items = {cell for cells in filled[end or top :] for cell in cells}
    if end:
        return end if items.isdisjoint(cell for cells in filled[:end] for cell in cells) else 0
    at, first = next((index, cells) for index, cells in enumerate(filled) if cells)
    is_wordy = at < top and len(first[0].split()) > max(2, *(len(item.split()) for item in items))
    is_new = set(first).isdisjoint(cell for cells in filled[at + 1 :] for cell in cells)
    if is_wordy or (is_new and _stands_out(file, skip, separator)):
        raise SqlrecError(
            f'{file.label}, line {skip + at + 1}: "{separator.join(first)[:60]}" could be a title or a basket. '
            'If it is a title, remove it or start it with "# ". If it is a basket, add --no-header.'
        )
    return 0


def _stands_out(file: TextFile, skip: int, separator: str) -> bool:
    """Whether the first line has words and shares no item with any other, as hardly any basket here does."""
    lines = islice(file.lines(), skip, skip + _MOST_TO_COMPARE)
    baskets = [items for line in lines if (items := set(shape.split(line, separator)) - {""})]
    if len(baskets) < _FEWEST_TO_COMPARE or not any(map(str.isalpha, "".join(baskets[0]))):
        return False
    counts = Counter(item for items in baskets for item in items)
    strangers = [all(counts[item] == 1 for item in items) for items in baskets]
    # A title may take several lines.
    below = list(dropwhile(bool, strangers))
    return strangers[0] and bool(below) and sum(below) <= len(below) // _RARE_STRANGERS


def _lines_of_totals(file: TextFile, separator: str) -> list[int]:
    totals = shape.find_totals(file, separator)
    lines = enumerate(file.lines(), 1) if totals else ()
    return [number for number, line in lines if shape.split(line, separator) in totals]


def _separator_within(rows: list[list[str]], others: set[int], label: str) -> str | None:
    """What is between the items, where each line has all of them in one field, as in "milk,bread"."""
    listed = [[cell for at, cell in enumerate(cells) if cell and at not in others] for cells in rows]
    listed = [cells for cells in listed if cells]
    if listed and all(cells[0][0] in "[{" and cells[-1][-1] in "]}" for cells in listed):
        raise SqlrecError(
            f"{label} has its baskets in brackets. Write each as plain fields, as in milk,bread."
        )
    if any(len(cells) > 1 for cells in listed):
        return None
    return next((mark for mark in shape.SEPARATORS if any(mark in cells[0] for cells in listed)), None)


def _unclosed_lines(file: TextFile, skip: int, separator: str) -> list[int]:
    if not any('"' in block for block in file.blocks()):
        return []
    mark = re.escape(separator)
    padding = "" if separator == " " else " *"
    field = rf'(?: *"(?:[^"]|"")*+"{padding}|(?! *")(?:(?!{mark}).)*+)'
    closed = re.compile(rf"(?:{field}{mark})*+{field}\s*")
    lines = enumerate(file.lines(), 1)
    return [n for n, line in lines if n > skip and '"' in line and not closed.fullmatch(line)]


def _roles(names: list[str], options: ReadOptions, label: str) -> dict[str, list[int]]:
    if unusable := sorted({"item", "rating", "quantity"} & set(chosen_columns(options, "events"))):
        raise SqlrecError(f"--{unusable[0]}-column does not go with --layout baskets: each field is an item.")
    names = ["" if _names_items(name) or len(names) == 1 else name for name in names]
    found = find_positions(names, options, "events", label)
    return {role: found[role] for role in ("user", "basket", "time", "event") if found[role]}


def _names_items(name: str) -> bool:
    return bool(_ITEM_HEADER.fullmatch(plain(name)))


def _find_header(rows: list[list[str]], separator: str, options: ReadOptions) -> int | None:
    top = next((index for index, cells in enumerate(rows) if any(cells)), 0)
    for index, cells in enumerate(rows[: shape.MAX_TITLE_LINES]):
        if _is_header(cells, rows[index + 1 :], separator, options):
            return index
        if index >= top and sum(map(bool, cells)) > 1:
            # Only titles, of one cell each, can stand above a header.
            break
    return None


def _is_header(cells: list[str], below: list[list[str]], separator: str, options: ReadOptions) -> bool:
    unnamed_first = bool(cells) and not cells[0]
    values = {cell for row in below for cell in row[unnamed_first:] if cell}
    named = [cell for cell in cells if cell]
    # `item1,item2` may be a basket. If so, its items turn up again, or a longer basket does.
    if not named or not values or values & set(named):
        return False
    if len(named) == 1:
        return plain(named[0]) in ("items", "products", "basket", "baskets", "transaction", "transactions")
    as_wide_as_any = all(not any(row[len(cells) :]) for row in below)
    if all(cell.isdecimal() for cell in named):
        numbered = named == [str(number) for number in range(len(named))]
        return numbered and as_wide_as_any and separator != " " and not any(map(str.isdecimal, values))
    others = [cell for cell in named if not _names_items(cell)]
    if len(others) < len(named) and roles_named(others, options, "events"):
        return True
    alike = any(_names_items(value) and not value.isdecimal() for value in values)
    return as_wide_as_any and not alike and len(others) <= 1 and not any(map(str.isdecimal, named))


def _starts_with_a_count(rows: list[list[str]], has_header: bool) -> bool:
    matching = sum(cells[0] == str(sum(map(bool, cells[1:]))) for cells in rows)
    words = not any(cell.isdecimal() for cells in rows for cell in cells[1:])
    return matching > 0.9 * len(rows) and (has_header or words or len(rows) >= _LINES_TO_TRUST_A_COUNT)
