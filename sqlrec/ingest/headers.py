"""Decide which column plays which role, from its name alone. Files, frames and `--source` tables share this."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from itertools import chain

from sqlrec.errors import SqlrecError
from sqlrec.ingest.known import DATES, EXPORTS, FALLBACKS, NAMES, TYPE_SUFFIX, Export
from sqlrec.ingest.options import Columns

#: The positions, from 0, of each role's columns.
Roles = dict[str, list[int]]

REQUIRED = {
    "events": ["item"],
    "items": ["item"],
    "users": ["user"],
    "follows": ["user", "followed"],
    "tags": ["item", "tag"],
}
CATALOGUES = ("items", "users")
#: The options for events also serve the nearest role in follows.
_STAND_INS = {"followed": ["item"], "weight": ["quantity", "rating"]}
#: What an option says when no column is to play its role.
NO_COLUMN = "none"


class MissingColumn(SqlrecError):
    """No column plays a role that is needed. Whoever knows the source can add ways on."""


def plain(name: str) -> str:
    """A header without its case, spaces and punctuation, and with each accent written one way."""
    return re.sub(rf"{TYPE_SUFFIX}|[\W_]", "", unicodedata.normalize("NFC", name).casefold())


@cache
def spellings(known: str) -> list[str]:
    return [plain(word) + ending for word in known.split() for ending in ("", "id")[: 1 + word.endswith("*")]]


def named(names: list[str], known: str) -> list[int]:
    """The positions of the columns that have one of the `known` names, in the order of those."""
    written = list(map(plain, names))
    if "|" in known:
        had = ([each for each in word.split("|") if plain(each) in written][:1] for word in known.split())
        known = " ".join(chain(*had))
    return [
        at for word in spellings(known) if word in written for at, name in enumerate(written) if name == word
    ]


def names_of(kind: str, role: str) -> str:
    return f"{NAMES[kind][role]} {FALLBACKS.get(kind, {}).get(role, '')}"


def export_of(names: list[str], kind: str) -> Export | None:
    exports = (each for each in EXPORTS if each.kind == kind)
    return next(
        (each for each in exports if all(named(names, word) for word in each.signature.split())), None
    )


def match_columns(
    names: list[str], columns: Columns, kind: str = "events", where: str = "The table"
) -> dict[str, str]:
    """For a table that is read in place: the name of the column for each role that has one."""
    found = match_positions(names, columns, kind, where)
    if len(found.get("time", [])) > 1:
        raise SqlrecError(
            f"{where} has its date and time in separate columns. Join them in a view, "
            "or name one with --time-column."
        )
    return {role: names[positions[0]] for role, positions in found.items()}


def match_positions(names: list[str], columns: Columns, kind: str, where: str) -> Roles:
    found = find_positions(names, columns, kind, where)
    for roles in [[role] for role in REQUIRED[kind]] + [["user", "basket"]] * (kind == "events"):
        if not found.keys() & roles:
            raise MissingColumn(
                f"{where} has no {' or '.join(roles)} column that sqlrec knows by name. It has: {listed(names)}. "
                f"Name one with {' or '.join(f'--{role}-column' for role in roles)}."
            )
    return found


def find_positions(names: list[str], columns: Columns, kind: str, where: str) -> Roles:
    """The roles that the options, a well-known export or the usual names give, in that order. None is required."""
    found = {
        role: _find(names, role, choice, where) for role, choice in chosen_columns(columns, kind).items()
    }
    taken = [position for positions in found.values() for position in positions]
    for position in taken:
        if taken.count(position) > 1:
            options = " and ".join(f"--{role}-column" for role in found if position in found[role])
            raise SqlrecError(f'{options} name the same column of {where}, "{names[position]}".')
    free = ["" if position in taken else name for position, name in enumerate(names)]
    export = export_of(names, kind)
    for role in sorted(
        NAMES[kind].keys() - found.keys(), key=lambda role: (role not in ("item", "basket"), role)
    ):
        views = [free]
        if role == "item":
            views.append([name.rpartition(".")[2] for name in free])
        elif found.get("item") and (parent := names[found["item"][0]].rpartition(".")[0]):
            # What stands beside a nested item, such as `items.quantity`, says most about it.
            beside = [
                name.removeprefix(f"{parent}.") if name.startswith(f"{parent}.") else "" for name in free
            ]
            views.insert(0 if role in ("quantity", "price", "rating", "title") else 1, beside)
        if role == "quantity" and (found.get("basket") or named(names, FALLBACKS["events"]["price"])):
            # On an order line, a weight is in kilograms.
            views = [["" if plain(name) == "weight" else name for name in view] for view in views]
        by_name = (_recognise(names, view, role, kind, where) for view in views)
        found[role] = named(free, export.columns.get(role, "") if export else "") or next(
            filter(None, by_name), []
        )
    return {role: found[role] for role in NAMES[kind] if found[role]}


def roles_named(cells: list[str], columns: Columns, kind: str) -> int:
    """How many roles the cells would fill as a header."""
    chosen, written = chosen_columns(columns, kind), set(map(plain, cells))
    wanted = {role: plain(name) for role, name in chosen.items() if not name.isdecimal()}
    return sum(
        wanted.get(role) in written or not written.isdisjoint(spellings(names_of(kind, role)))
        for role in NAMES[kind]
    )


def chosen_columns(columns: Columns, kind: str) -> dict[str, str]:
    """What the options say, by role."""
    chosen: dict[str, str] = {}
    for role in NAMES[kind]:
        for option in (role, *_STAND_INS.get(role, [])):
            if (choice := getattr(columns, f"{option}_column", None)) is not None:
                chosen.setdefault(role, str(choice))
    return chosen


def listed(names: Iterable[str], most: int = 30) -> str:
    shown = [name[:60] for name in names]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most} more" if len(shown) > most else "")


def mapping_notice(label: str, kind: str, roles: Iterable[str], others: list[str]) -> str:
    """One line on which column plays each role, and which play none."""
    rest = f" {'Also kept' if kind in CATALOGUES else 'Not used'}: {listed(others)}." if others else ""
    return f"{label}: {', '.join(roles)}.{rest}"


def _recognise(names: list[str], view: list[str], role: str, kind: str, where: str) -> list[int]:
    found = sorted(named(view, NAMES[kind][role]))
    if (
        role == "time"
        and len(found) == 2
        and len(pair := named(view, DATES)[:1] + named(view, "time")[:1]) == 2
    ):
        return pair
    if len(found) > 1:
        candidates = " and ".join(f'"{names[position]}"' for position in found)
        fix = "Rename one" if role == "available" else f"Choose one with --{role}-column"
        raise SqlrecError(f"{where} has more than one {role} column: {candidates}. {fix}.")
    return named(view, names_of(kind, role))[:1]


def _find(names: list[str], role: str, choice: str, where: str) -> list[int]:
    if names.count(choice) == 1:
        return [names.index(choice)]
    if choice.strip().isdecimal() and 1 <= int(choice) <= len(names):
        return [int(choice) - 1]
    if role == "time" and len(parts := re.split(r"[+,]", choice)) > 1:
        return [position for part in parts for position in _find(names, role, part.strip(), where)]
    similar = [position for position, name in enumerate(names) if plain(name) == plain(choice)]
    if len(similar) > 1:
        raise SqlrecError(
            f'{where} has more than one column "{choice}". Give --{role}-column its position, from 1.'
        )
    if similar or choice == NO_COLUMN:
        return similar
    inside = [name for name in names if name.startswith(f"{choice}.")]
    cause = f'has objects in "{choice}". They hold' if inside else f'has no column "{choice}". It has'
    raise SqlrecError(f"{where} {cause}: {listed(inside or names)}. Name one with --{role}-column.")
