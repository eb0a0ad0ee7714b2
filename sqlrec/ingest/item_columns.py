"""Name and type a catalogue's own columns. A column gets a type only if all its values have it."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from sqlrec.dialects import Sql
from sqlrec.ingest import cells
from sqlrec.ingest.headers import named, plain
from sqlrec.ingest.known import STOCK
from sqlrec.ingest.reading import Reading
from sqlrec.ingest.table import Workspace
from sqlrec.pipeline.source import TITLE_COLUMNS
from sqlrec.relations import Relation

log = logging.getLogger("sqlrec")

# A book may be called 1984.
_ALWAYS_TEXT = ("title", "name")


@dataclass(frozen=True)
class Column:
    name: str
    source: Sql
    #: What to make of it: as_is, text, value, flag, integer, number, vector, date or timestamp.
    reading: str = "text"
    decimal_mark: str | None = None
    date_order: str | None = None
    is_title: bool = False


def item_columns(
    workspace: Workspace, reading: Reading, rows: Relation, stored: dict[str, str | None]
) -> list[Column]:
    """`stored` has the types of the columns that are there already."""
    table, typer = reading.table, _Typer(workspace, reading, rows)
    columns = []
    for position, name in _names(reading, list(stored)).items():
        column = Column(name, Sql(f"c{position}"))
        if position not in reading.others:
            columns.append(Column("available", Sql("available"), "as_is"))
        elif position in table.types:
            is_category = table.types[position].startswith("ENUM")
            columns.append(column if is_category else replace(column, reading="as_is"))
        elif (
            plain(name) in _ALWAYS_TEXT
            or stored.get(name) == "VARCHAR"
            or typer.survey(column)["filled"]
            or table.names[position]
        ):
            columns.append(column)
    title = title_among(column.name for column in columns)
    columns = [replace(typer.typed(column), is_title=column.name == title) for column in columns]
    if reading.kind == "items" and "available" not in reading.positions:
        columns += [Column("available", Sql(f"c{at}"), "flag") for at in named(table.names, STOCK)[:1]]
    return columns


def title_among(names: Iterable[str]) -> str | None:
    """The column that results take their titles from."""
    spelled = {name.lower(): name for name in names}
    return next((spelled[name] for name in TITLE_COLUMNS if name in spelled), None)


def _names(reading: Reading, stored: list[str]) -> dict[int, str]:
    spelled = {plain(name): name for name in stored}
    names: dict[int, str] = {}
    for position in sorted(reading.others + reading.positions.get("available", [])):
        name = reading.table.names[position].strip() or f"column{position + 1}"
        if name not in stored and plain(name):
            name = spelled.get(plain(name), name)
        while name.lower() in (reading.cells[0].name, *map(str.lower, names.values())):
            name += "_2"
        names[position] = name
    return names


class _Typer:
    def __init__(self, workspace: Workspace, reading: Reading, rows: Relation) -> None:
        self._workspace, self._table, self._options = workspace, reading.table, reading.options
        self._rows, self._rules = rows, cells.text_rules(reading.table)
        self._key = reading.cells[0].name
        self._seen: dict[Column, dict[str, Any]] = {}
        self._marks: dict[Column, dict[str, Any]] = {}

    def survey(self, column: Column) -> dict[str, Any]:
        seen = self._seen[column] = self._ask("ingest/survey_column", column)
        if seen["integer"] < seen["number"] == seen["filled"] and seen["currencies"] <= 1:
            self._marks[column] = self._ask("ingest/survey_numbers", column)
        return seen

    def typed(self, column: Column) -> Column:
        seen = self._seen.get(column)
        if not seen or not seen["filled"]:
            return column
        for kind in ("flag", "integer", "vector"):
            if seen[kind] == seen["filled"]:
                return replace(column, reading=kind)
        if seen["time"] == seen["filled"]:
            return self._if_all_are_read(column, self._as_time(column, seen))
        if column in self._marks:
            return self._if_all_are_read(column, self._as_number(column))
        if seen["not_a_number"] and 2 * seen["number"] > seen["filled"]:
            log.warning(
                '"%s" is stored as text, since "%s" is not a number.', column.name, seen["not_a_number"]
            )
        return column

    def _as_number(self, column: Column) -> Column:
        others = cells.clear_mark(self._marks.values())
        mark = self._options.decimal_mark or cells.decimal_mark(
            self._marks[column], self._table, column.name, others
        )
        return replace(column, reading="number", decimal_mark=mark or "point")

    def _as_time(self, column: Column, seen: dict[str, Any]) -> Column:
        cell = replace(self._cell(column), date_order=self._options.date_order)
        order = cells.with_time_style(
            cell, self._ask("ingest/survey_times", column), self._table, None
        ).date_order
        return replace(column, reading="timestamp" if seen["has_clock"] else "date", date_order=order)

    def _if_all_are_read(self, column: Column, typed: Column) -> Column:
        both = [replace(column, name="written", reading="value"), replace(typed, name="understood")]
        rows = self._workspace.subquery(
            "ingest/typed_items", key=self._key, rows=self._rows, columns=both, rules=self._rules
        )
        counts = self._workspace.record("ingest/count_values", relation=rows)
        return typed if counts["understood"] == counts["written"] else column

    def _cell(self, column: Column) -> cells.Cell:
        return cells.Cell("", column.source, "text", column.name, [column.source], "text", nulls=[])

    def _ask(self, template: str, column: Column) -> dict[str, Any]:
        return self._workspace.record(template, source=self._rows, cell=self._cell(column), rules=self._rules)
