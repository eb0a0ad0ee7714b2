"""A source of any format, opened as a relation."""

from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from sqlrec.dialects import Sql
from sqlrec.engines.duckdb.engine import DuckDB
from sqlrec.files import temporary_folder


@dataclass(kw_only=True)
class Table:
    #: The source as messages name it.
    label: str
    names: list[str]
    #: Its columns are c0, c1 and so on, so that no header has to be a legal or distinct SQL name.
    relation: Sql
    #: Each column's SQL type, or None if the format has no types and all is text.
    types: list[str] | None = None
    #: In a format with no types, the columns that hold lists of text.
    lists: set[int] = field(default_factory=set)
    #: Whether an apostrophe before a formula is a guard that sqlrec.spreadsheet put there.
    guarded: bool = False
    separator: str | None = None
    #: Columns whose role the format fixes. No others are looked for.
    roles: dict[str, list[int]] | None = None
    #: Lines that could not become rows, by reason.
    dropped: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)

    def type_of(self, position: int) -> str:
        if self.types:
            return self.types[position]
        return "VARCHAR[]" if position in self.lists else "VARCHAR"

    def locate(self, row: int) -> str:
        """Where a person finds the relation's row, counted from 0."""
        return f"row {row + 1:,}"


class Workspace(ExitStack):
    """The temporary files and scratch tables of one load."""

    # Shared, since one scratch space may see several loads.
    _numbers = count()

    def __init__(self, engine: DuckDB) -> None:
        super().__init__()
        self.engine = engine

    def folder(self) -> Path:
        return self.enter_context(temporary_folder())

    def materialize(self, select: Sql) -> Sql:
        return self.engine.create_scratch(f"ingest_{next(self._numbers)}", select)

    def table(self, template: str, /, **params: Any) -> Sql:
        return self.materialize(self.engine.render(template, **params))

    def subquery(self, template: str, /, **params: Any) -> Sql:
        return Sql(f"(\n{self.engine.render(template, **params)}\n)")

    def record(self, template: str, /, **params: Any) -> dict[str, Any]:
        """The one row of a query."""
        return self.engine.fetch(template, **params).records()[0]
