"""Find a source's roles where the names alone do not settle them, and say the way on where nothing does."""

import re
from dataclasses import replace
from typing import Any

from sqlrec.errors import SqlrecError
from sqlrec.ingest import headers
from sqlrec.ingest.baskets import is_matrix
from sqlrec.ingest.delimited import Delimited, split
from sqlrec.ingest.headers import CATALOGUES, REQUIRED, MissingColumn, Roles, chosen_columns, listed, named
from sqlrec.ingest.options import ReadOptions
from sqlrec.ingest.table import Table, Workspace

_WEIGHT = re.compile(r"-?\d{1,4}([.,]\d+)?")


def find_roles(workspace: Workspace, table: Table, options: ReadOptions, kind: str) -> Roles:
    chosen, hint = chosen_columns(options, kind), ""
    if isinstance(table, Delimited):
        hint = " If those are data, add --no-header."
        if kind == "events":
            rows = [split(line, table.separator) for line in table.file.head[max(table.skip - 1, 0) :]]
            matrix, baskets = (
                "--layout matrix for one item a column",
                "--layout baskets for one basket a line",
            )
            hint = f" Add {matrix}." if is_matrix(rows) else f"{hint[:-1]}, or {baskets}."
        if not table.has_header and table.names[0] == "column1":
            options = _by_position(table, options, kind)
        elif table.starts_with_data and all(map(str.isdecimal, chosen.values())):
            raise SqlrecError(
                f"{table.label} starts with data, not a header: {listed(table.names)}.{hint} "
                "With --no-header, give columns by position, as in --user-column 1 --item-column 2."
            )
    if kind in CATALOGUES and REQUIRED[kind][0] not in chosen:
        options = _by_stored_ids(workspace, table, options, kind)
    try:
        return headers.match_positions(table.names, options, kind, table.label)
    except MissingColumn as error:
        raise MissingColumn(f"{error}{hint}") from None


def _by_position(table: Delimited, options: ReadOptions, kind: str) -> ReadOptions:
    chosen = chosen_columns(options, kind)
    needed = ["user", "item"] if kind == "events" else REQUIRED[kind]
    if chosen.keys() & {*needed, "basket"}:
        return options
    if kind in (*CATALOGUES, "follows") or len(table.names) - len(chosen) == 2:
        free = [str(n) for n in range(1, len(table.names) + 1) if str(n) not in chosen.values()]
        first: dict[str, Any] = {f"{role}_column": n for role, n in zip(needed, free, strict=False)}
        # An edge list's third column is its weight, unless it is long enough to be a time.
        if kind == "follows" and len(free) == 3 and "weight" not in chosen:
            first["weight_column"] = free[2] if _WEIGHT.fullmatch(table.first_row[int(free[2]) - 1]) else None
        return replace(options, **first)
    example = "--user-column 1 --item-column 2 --rating-column 3"
    raise SqlrecError(
        f"With no header, say what the columns of {table.label} are ({listed(table.first_row)}), "
        f"as in {'--item-column 2 --tag-column 3' if kind == 'tags' else example}."
    )


def _by_stored_ids(workspace: Workspace, table: Table, options: ReadOptions, kind: str) -> ReadOptions:
    """Where a catalogue has several columns of ids, such as ID and SKU, choose the one that the events use."""
    role = REQUIRED[kind][0]
    candidates = named(table.names, headers.names_of(kind, role))
    stored = [(relation, column) for owner, relation, column in workspace.known_ids if owner == role]
    if len(candidates) < 2 or not stored:
        return options
    counts = table.read(
        lambda: workspace.engine.fetch(
            "ingest/matches", rows=table.relation, positions=candidates, stored=stored[0]
        )
    ).values[0]
    best, second = sorted(counts, reverse=True)[:2]
    # Row numbers match some ids by chance.
    choice: dict[str, Any] = {f"{role}_column": str(candidates[counts.index(best)] + 1)}
    return replace(options, **choice) if best > 2 * second else options
