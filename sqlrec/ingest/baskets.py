"""--layout baskets: one basket a line, ragged or padded."""

import hashlib
import logging
import re
from collections import Counter
from itertools import dropwhile, islice

from sqlrec.errors import SqlrecError
from sqlrec.ingest import delimited
from sqlrec.ingest.delimited import MAX_TITLE_LINES, SEPARATORS, split
from sqlrec.ingest.headers import Roles, chosen_columns, find_positions, plain, roles_named
from sqlrec.ingest.options import ReadOptions
from sqlrec.ingest.table import Table, Workspace
from sqlrec.ingest.text import MAX_LINE_LENGTH, TextFile, literal_path

log = logging.getLogger("sqlrec")

_ITEM_HEADER = re.compile(r"((item|product|article|sku|good)(s|id|ids|list)?|v|col|column|unnamed)?\d*")
_HEADING = re.compile(
    r"(?i)\b(basket|transaction|order|purchase|receipt|sale|item|product|report|export|list|data|grocerie)s?\b"
    r"|\S+ \S+ \S+ \S|[a-z] 20\d\d$|^(till|store|shop|week) \d+$"
    r"|^(january|february|march|april|may|june|july|august|september|october|november|december)$"
)
#: What a one-hot table writes for no, and for yes.
NO, YES = (
    ["", "0", "0.0", "false", "f", "no", "n", "?", "na", "nan"],
    ["1", "1.0", "true", "t", "yes", "y", "x"],
)
# With fewer lines of numbers, the first could equal the number of the others by chance.
_LINES_TO_TRUST_A_COUNT = 20
# A first line that shares no item with the others is suspect if at most one line in this many is like it.
_RARE_STRANGERS = 200
_FEWEST_TO_COMPARE, _MOST_TO_COMPARE = 30, 5_000


def open_baskets(workspace: Workspace, file: TextFile, options: ReadOptions) -> Table:
    """A table with a row for each item on each line."""
    if unusable := sorted({"item", "rating", "quantity"} & set(chosen_columns(options, "events"))):
        raise SqlrecError(f"--{unusable[0]}-column does not go with --layout baskets: each field is an item.")
    stated, skip = delimited.stated_separator(file.head, options)
    while not options.no_header and skip < len(file.head) - 1 and file.head[skip].startswith("# "):
        skip += 1
    separator = stated or _find_separator(file.head[skip:])
    rows, header = [split(line, separator) for line in file.head[skip:]], []
    if not options.no_header:
        if is_matrix(rows):
            raise SqlrecError(
                f"{file.label} has one item a column, with a number or a mark below it. Load it with "
                "--layout matrix. If its lines really are baskets, add --no-header."
            )
        index = _find_header(rows, separator, options)
        above = _title_lines(file, skip, separator) if index is None else index + 1
        header, rows, skip = [] if index is None else rows[index], rows[above:], skip + above
    notes = [f"The baskets start below line {skip} (--no-header says otherwise)."] if skip else []
    if not stated and separator == " " and any(cell.isalpha() for cells in rows for cell in cells[1:]):
        notes.append("Spaces are taken to separate the items (--separator says otherwise).")
    names = header or [f"column{number}" for number in range(1, max(map(len, rows), default=0) + 1)]
    labels = ["" if _names_items(name) or len(names) == 1 else name for name in names]
    found = find_positions(labels, options, "events", file.label)
    roles: Roles = {role: found[role] for role in ("user", "basket", "time", "event") if role in found}
    kept = [position for positions in roles.values() for position in positions]
    # An unnamed first column is the row number that pandas and R write.
    others = {*kept, *(at for at, name in enumerate(header) if labels[at] or not (at or name))}
    if not others and _starts_with_a_count([cells for cells in rows if any(cells)], bool(header)):
        others = {0}
        notes.append("The first field of each line counts its items, and is not an item.")
    faults = _faults(file, skip, separator, options)
    return Table(
        label=file.label,
        names=[
            "each field",
            "" if "basket" in roles else "each line",
            *(names[position] for position in kept),
        ],
        # Lines are numbered on one thread. Once they are in a table, every thread can check their items.
        relation=workspace.table(
            "ingest/read_baskets",
            path=literal_path(file.path),
            max_line_bytes=MAX_LINE_LENGTH,
            skip=skip,
            separator=separator,
            separator_pattern=re.escape(separator),
            stretches=stretches(workspace, file),
            kept=kept,
            others=sorted(others),
            within=_separator_within(rows, others, file.label),
            left_out=list(faults),
        ),
        guarded=True,
        roles={"item": [0], "basket": [1]} | moved(roles, kept, 2),
        dropped=Counter(faults.values()),
        notes=notes,
    )


def moved(roles: Roles, kept: list[int], first: int) -> Roles:
    """The roles in a relation that has the `kept` columns from the position `first` on."""
    return {
        role: [first + kept.index(position) for position in positions] for role, positions in roles.items()
    }


def stretches(workspace: Workspace, file: TextFile) -> list[tuple[int, str]]:
    """The last line and the name of each stretch of a file. A basket's id is its stretch's name and its line.

    A name is a digest of the file so far. So a file that has grown starts with a stretch that is known.
    """
    earlier = [relation for role, relation, _ in workspace.known_ids if role == "basket"]
    known = {
        name for rows in earlier for (name,) in workspace.engine.fetch("ingest/stretches", rows=rows).values
    }
    digest, found, number = hashlib.sha256(), [], 0
    with file.path.open("rb") as lines:
        if not known:
            digest = hashlib.file_digest(lines, "sha256")
        for number, line in enumerate(lines, 1):
            # The earlier file may have ended without a line break.
            for part in (line[:-1], line[-1:]):
                digest.update(part)
                if (name := digest.hexdigest()[:10]) in known:
                    found.append((number, name))
    return [*found, (number, digest.hexdigest()[:10])]


def is_matrix(rows: list[list[str]]) -> bool:
    """Whether the first row names items, and those below hold only numbers or marks, after any id."""
    head, *body = [cells for cells in rows if any(cells)] or [[]]
    values = {cell.lower() for cells in body for cell in cells[1:]} - {""}
    if not values or any(len(cells) != len(head) for cells in body):
        return False
    if values <= {*NO, *YES} and len(head) > 2 and len(body) > 1:
        return {cell for cells in body for cell in cells if cell}.isdisjoint(head)
    names = [cell for cell in head if any(map(str.isalpha, cell))]
    are_numbers = all(re.fullmatch(r"[\d.,-]+|true|false", value) for value in values - {*NO})
    return are_numbers and bool(names or not head[0]) and not any(map(_names_items, names)) and head[1] != "0"


def _find_separator(head: list[str]) -> str:
    def merit(mark: str) -> tuple[int, int]:
        return sum(len(split(line, mark)) > 1 for line in head), sum(mark in line for line in head)

    best = max(SEPARATORS, key=merit)
    # A mark in a title does not separate the numbers below it.
    below = list(dropwhile(lambda line: not re.fullmatch(r"[\d \t]+\n?", line), head))
    only_spaces = any(" " in line.strip() for line in below) and not re.search(r"[^\d \n]", "".join(below))
    return best if any(merit(best)) and not only_spaces else " "


def _title_lines(file: TextFile, skip: int, separator: str) -> int:
    """How many opening lines are a title. Such lines share no item with the baskets below them."""
    lines = islice(file.lines(), skip, skip + _MOST_TO_COMPARE)
    rows = [[cell for cell in split(line, separator) if cell] for line in lines]
    counts = Counter(item for items in rows for item in set(items))
    is_apart = [all(counts[item] == 1 for item in items) for items in rows]
    filled = [index for index, items in enumerate(rows) if items]
    if len(filled) < 2:
        return 0
    first, last = filled[0], filled[-1]
    blanks = [index for index in range(first, last) if not rows[index]]
    if (
        blanks
        and blanks[-1] < MAX_TITLE_LINES
        and all(is_apart[i] and len(rows[i]) < 2 for i in range(blanks[-1]))
    ):
        return blanks[-1] + 1
    worded = [index for index in filled if any(map(str.isalpha, "".join(rows[index])))]
    if first not in worded or not is_apart[first]:
        return 0
    if (
        worded == filled[: len(worded)] != filled
        and " " in " ".join(rows[first])
        and len(worded) < MAX_TITLE_LINES
    ):
        return worded[-1] + 1
    below = list(dropwhile(bool, (is_apart[index] for index in filled)))
    is_alone, opening = len(rows[first]) == 1 < max(map(len, rows)), rows[first][0]
    stands_out = below and sum(below) <= len(below) // _RARE_STRANGERS
    is_heading = _HEADING.search(opening) or (
        opening.istitle() and all(item.islower() for index in filled[1:] for item in rows[index])
    )
    if (stands_out and (is_alone or len(filled) >= _FEWEST_TO_COMPARE)) or (is_alone and is_heading):
        raise SqlrecError(
            f'{file.label}, line {skip + first + 1}: "{separator.join(rows[first])[:60]}" could be a title or a '
            'basket. If it is a title, remove it or start it with "# ". If it is a basket, add --no-header.'
        )
    if is_alone:
        log.warning(
            '%s: "%s" is in no other basket. If it is a title, unload the file.', file.label, opening[:60]
        )
    return 0


def _faults(file: TextFile, skip: int, separator: str, options: ReadOptions) -> dict[int, str]:
    """Why each line that is no basket is left out, by its number."""
    faults, totals = {}, re.compile(delimited.TOTALS_LINE)
    for number, line in enumerate(islice(file.lines(), skip, None), skip + 1):
        if '"' in line and not delimited.is_closed_line(line, separator):
            if not options.skip_bad_rows:
                raise delimited.bad_line(file.label, number)
            faults[number] = delimited.UNCLOSED
        elif line.startswith("```"):
            faults[number] = "code fence"
        elif not line[:1].isdigit() and totals.fullmatch(line):
            faults[number] = delimited.TOTALS
    return faults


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
    return next((mark for mark in SEPARATORS if any(mark in cells[0] for cells in listed)), None)


def _names_items(name: str) -> bool:
    return bool(_ITEM_HEADER.fullmatch(plain(name)))


def _find_header(rows: list[list[str]], separator: str, options: ReadOptions) -> int | None:
    for index, cells in enumerate(rows[:MAX_TITLE_LINES]):
        if _is_header(cells, rows[index + 1 :], separator, options):
            return index
        if sum(map(bool, cells)) > 1:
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
