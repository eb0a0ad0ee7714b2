"""A source of any format, opened as a relation."""

from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

import duckdb

from sqlrec import relations
from sqlrec.dialects import Sql
from sqlrec.engines.duckdb.engine import DuckDB
from sqlrec.errors import EngineError, SqlrecError
from sqlrec.files import temporary_folder
from sqlrec.relations import Relation, Statement, Subquery

T = TypeVar("T")


@dataclass(kw_only=True)
class Table:
    #: The source as messages name it.
    label: str
    names: list[str]
    #: Its columns are c0, c1 and so on, so that no header has to be a legal or distinct SQL name.
    relation: Relation
    #: Each column's SQL type, where the source gives it one. The others hold text that is still to be read.
    types: dict[int, str] = field(default_factory=dict)
    #: Whether an apostrophe before a formula is a guard that sqlrec.spreadsheet put there.
    guarded: bool = False
    separator: str | None = None
    #: Columns whose role the format fixes. No others are looked for.
    roles: dict[str, list[int]] | None = None
    #: Lines that could not become rows, by reason.
    dropped: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)

    def locate(self, row: int) -> str:
        """Where a person finds the relation's row, counted from 0."""
        return f"row {row + 1:,}"

    def focus(self, roles: dict[str, list[int]]) -> None:
        """Learn which columns will be read."""

    def read(self, query: Callable[[], T]) -> T:
        """Run a query on the relation. A fault of the source becomes a message that names it."""
        try:
            return query()
        except EngineError as error:
            if not is_about_input(error):
                raise
            if not self._mend():
                raise SqlrecError(f"Cannot read {self.label}: {str(error).splitlines()[0]}") from None
        return self.read(query)

    def _mend(self) -> bool:
        return False


def is_about_input(error: EngineError) -> bool:
    """Whether the source is at fault, and not memory or the disk."""
    is_invalid = isinstance(error.__cause__, duckdb.InvalidInputException | duckdb.ConversionException)
    return is_invalid or "GZIP" in str(error)


class Workspace(ExitStack):
    """The temporary files and scratch tables of one load."""

    # Shared, since one scratch space may see several loads.
    _numbers = count()

    def __init__(self, engine: DuckDB) -> None:
        super().__init__()
        self.engine = engine
        #: The relations that new ids must agree with, as (role, relation, column).
        self.known_ids: list[tuple[str, Relation, Sql]] = []

    def folder(self) -> Path:
        return self.enter_context(temporary_folder())

    def materialize(self, select: Statement) -> Relation:
        return self.engine.create_scratch(f"ingest_{next(self._numbers)}", select)

    def table(self, template: str, /, **params: Any) -> Relation:
        return self.materialize(self.engine.render(template, **params))

    def call(self, template: str, /, **params: Any) -> Relation:
        """For a template that is one call of a function such as `read_csv`."""
        return relations.Table(self.engine.render(template, **params))

    def subquery(self, template: str, /, **params: Any) -> Relation:
        return Subquery(self.engine.render(template, **params))

    def record(self, template: str, /, **params: Any) -> dict[str, Any]:
        """The one row of a query."""
        return self.engine.fetch(template, **params).records()[0]

    def whole(self, table: Table) -> Relation:
        """A source's rows in a scratch table."""
        return table.read(lambda: self.materialize(self.engine.all_rows(table.relation)))
