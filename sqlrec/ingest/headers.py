"""Decide which column plays which role, from its name alone."""

import re
import unicodedata
from collections.abc import Iterable

from sqlrec.errors import SqlrecError
from sqlrec.ingest.options import Columns


def _ids(words: str) -> list[str]:
    return [word + ending for word in words.split() for ending in ("", "id")]


_USER = [*_ids("user customer person visitor member client reviewer"), "uid", "membernumber", "username"]
_ITEM = [
    *_ids("item product movie recipe artist book article content track song anime game"),
    *["sku", "stockcode", "productcode", "itemcode", "asin", "isbn", "iid"],
]
_DATE = ["date", "invoicedate", "orderdate", "eventdate", "purchasedate", "transactiondate"]
_TIME = ["timestamp", "time", "datetime", "ts", "eventtime", "eventtimestamp", "createdat", *_DATE]
_EVENT = ["event", "eventtype", "eventname", "action", "interactiontype", "behavior", "behaviortype"]
_BASKET = [
    *_ids("basket order invoice transaction cart receipt"),
    *["orderno", "ordernumber", "invoiceno", "invoicenumber", "billno"],
]

#: For each kind of table, its roles and the names that each goes by, as `plain` writes them.
NAMES: dict[str, dict[str, list[str]]] = {
    "events": {
        "user": _USER,
        "item": _ITEM,
        "time": _TIME,
        "event": _EVENT,
        "rating": ["rating", "stars", "bookrating"],
        "quantity": ["quantity", "qty", "weight", "plays", "playcount", "count"],
        "basket": _BASKET,
        "price": ["unitprice", "price"],
    },
    "users": {"user": _USER},
    "items": {"item": _ITEM, "available": ["available"]},
    "follows": {
        "user": [*_USER, *_ids("follower trustor truster source"), "from"],
        "followed": [*_ids("followed followee following friend trustee target"), "follows", "to"],
        "weight": ["weight", "trust", "trustvalue", "strength"],
        "time": _TIME,
        "event": _EVENT,
    },
    "tags": {"item": _ITEM, "tag": [*_ids("tag"), "tagvalue", "tagname", "keyword", "genre"]},
}
REQUIRED = {
    "users": ["user"],
    "events": ["item"],
    "items": ["item"],
    "follows": ["user", "followed"],
    "tags": ["item", "tag"],
}
#: The options for events also serve the nearest role in follows.
_STAND_INS = {"followed": ["item"], "weight": ["quantity", "rating"]}
#: What an option says when no column is to play its role.
NO_COLUMN = "none"


def plain(name: str) -> str:
    """A header without its case, spaces and punctuation, and with each accent written one way."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFC", name).casefold())


def match_columns(
    names: list[str], columns: Columns, kind: str = "events", where: str = "The table"
) -> dict[str, str]:
    """The name of the column for each role that has one."""
    found = match_positions(names, columns, kind, where)
    if len(found.get("time", [])) > 1:
        raise SqlrecError(
            f"{where} has its date and time in separate columns. Join them in a view, "
            "or name one with --time-column."
        )
    return {role: names[positions[0]] for role, positions in found.items()}


def match_positions(names: list[str], columns: Columns, kind: str, where: str) -> dict[str, list[int]]:
    """The positions, from 0, of each role's columns. Only a time can have more than one."""
    found = find_positions(names, columns, kind, where)
    for role in REQUIRED[kind]:
        if not found[role]:
            raise SqlrecError(
                f"{where} has no {role} column that sqlrec knows by name. It has: {listed(names)}. "
                f"Name one with --{role}-column. If those are data, add --no-header"
                + (", or --layout baskets for one basket a line." if kind == "events" else ".")
            )
    if kind == "events" and not found["user"] and not found["basket"]:
        raise SqlrecError(
            f"{where} has no user or basket column that sqlrec knows by name. It has: {listed(names)}. "
            "Name one with --user-column or --basket-column."
        )
    return {role: found[role] for role in NAMES[kind] if found[role]}


def find_positions(names: list[str], columns: Columns, kind: str, where: str) -> dict[str, list[int]]:
    """The same for every role, with none required."""
    chosen = chosen_columns(columns, kind)
    found = {role: _find(names, role, choice, where) for role, choice in chosen.items()}
    taken = [position for positions in found.values() for position in positions]
    for position in taken:
        if taken.count(position) > 1:
            options = " and ".join(f"--{role}-column" for role in found if position in found[role])
            raise SqlrecError(f'{options} name the same column of {where}, "{names[position]}".')
    free = {position: plain(name) for position, name in enumerate(names) if position not in taken}
    for role, known in NAMES[kind].items():
        if role not in chosen:
            found[role] = _recognise(names, free, role, known, where)
    if kind in ("items", "users") and (key := REQUIRED[kind][0]) not in chosen and not found[key]:
        # Each row of a catalogue is an item, so there, and only there, `id` can mean nothing else.
        found[key] = _recognise(names, free, key, ["id"], where)
    return found


def roles_named(cells: list[str], columns: Columns, kind: str) -> int:
    """How many roles the cells would fill as a header."""
    names = set(map(plain, cells))
    chosen = {role: name for role, name in chosen_columns(columns, kind).items() if not name.isdecimal()}
    named = {role for role, name in chosen.items() if plain(name) in names}
    return len(named | {role for role, known in NAMES[kind].items() if not names.isdisjoint(known)})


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
    rest = (
        f" {'Also kept' if kind in ('items', 'users') else 'Not used'}: {listed(others)}." if others else ""
    )
    return f"{label}: {', '.join(roles)}.{rest}"


def _recognise(names: list[str], free: dict[int, str], role: str, known: list[str], where: str) -> list[int]:
    found = [position for position, name in free.items() if name in known]
    if role == "time" and len(found) == 2:
        date, clock = sorted(found, key=lambda position: free[position] == "time")
        if free[date] in _DATE and free[clock] == "time":
            return [date, clock]
    if role == "price":
        return sorted(found, key=lambda position: known.index(free[position]))[:1]
    if len(found) > 1:
        candidates = " and ".join(f'"{names[position]}"' for position in found)
        fix = "Rename one" if role == "available" else f"Choose one with --{role}-column"
        raise SqlrecError(f"{where} has more than one {role} column: {candidates}. {fix}.")
    return found


def _find(names: list[str], role: str, choice: str, where: str) -> list[int]:
    exact = [position for position, name in enumerate(names) if name == choice]
    if len(exact) == 1:
        return exact
    if choice.strip().isdecimal() and 1 <= int(choice) <= len(names):
        return [int(choice) - 1]
    parts = re.split(r"[+,]", choice)
    if role == "time" and len(parts) > 1:
        return [position for part in parts for position in _find(names, role, part.strip(), where)]
    similar = [position for position, name in enumerate(names) if plain(name) == plain(choice)]
    if len(similar) > 1:
        raise SqlrecError(
            f'{where} has more than one column "{choice}". Give --{role}-column its position, from 1.'
        )
    if similar or choice == NO_COLUMN:
        return similar
    raise SqlrecError(
        f'{where} has no column "{choice}". It has: {listed(names)}. Name one with --{role}-column.'
    )
