"""SQLite in memory, with copies of the engine's relations and just the indexes that its statements use."""

import hashlib
import itertools
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import apsw.ext

from sqlrec.dialects import SQLITE, Sql
from sqlrec.relations import Relation, Statement
from sqlrec.templates import render

# Other threads get a turn between two inserts. The driver keeps a statement prepared if it is under 16 KB.
VALUES_PER_INSERT = 2_000
# This many of SQLite's take about as long as the engine's answer, which is then the quicker way.
INSTRUCTIONS_PER_QUESTION, INSTRUCTIONS_PER_LOOK = 5_000_000, 100_000
# What the planner is told, so that it starts from a question's own rows and looks the others up.
FEW_ROWS, OWN_ROWS, MANY_ROWS = 10, 200, 10_000_000

_AFFINITIES = {
    r"(tiny|small|big|huge)?int(eger)?|boolean": "integer",
    r"double.*|float|real|timestamp.*": "real",
    r"varchar.*|text|character varying.*|uuid": "text",
}
_TWINS = [("item_id", "item_key"), ("item_key", "item_id"), ("item_id", "title")]


class Unsupported(Exception):
    """This question needs the engine."""


#: The driver raises a TypeError for a value that SQLite has no type for, and so do the functions below.
SQLITE_ERRORS = (apsw.Error, TypeError, OverflowError)


def _affinity(column: str, kind: str | None) -> Sql:
    """SQLite's type for one of the engine's. It joins by an index only where both sides have the same."""
    if kind is None:
        return Sql("integer" if column.endswith("_key") else "")
    for pattern, name in _AFFINITIES.items():
        if re.fullmatch(pattern, kind.lower()):
            return Sql(name)
    raise Unsupported(f"a column has the type {kind}")


def _connect() -> apsw.Connection:
    # One thread uses it at a time, and SQLite's own locks would be a fifth of its work.
    flags = apsw.SQLITE_OPEN_READWRITE | apsw.SQLITE_OPEN_NOMUTEX
    connection = apsw.Connection(":memory:", flags, statementcachesize=512)
    connection.execute("pragma temp_store = memory; analyze")
    for name, function in _FUNCTIONS.items():
        connection.create_scalar_function(name, function, deterministic=True)
    return connection


def _greatest(first: Any, second: Any, *more: Any) -> Any:
    found = second if first is None or (second is not None and second > first) else first
    return _greatest(found, *more) if more else found


def _least(first: Any, second: Any, *more: Any) -> Any:
    found = second if first is None or (second is not None and second < first) else first
    return _least(found, *more) if more else found


#: What the templates call and SQLite lacks. Its own `lower` knows only ASCII.
_FUNCTIONS: dict[str, Any] = {
    "greatest": _greatest,
    "least": _least,
    "lower": lambda text: text and str.lower(text),
    "md5": lambda text: text and hashlib.md5(str.encode(text), usedforsecurity=False).hexdigest(),
    "from_hex": lambda digits: digits and int(digits, 16),
}


class Tables:
    def __init__(self) -> None:
        self.connection = _connect()
        #: Has the same tables, empty, with every index that might help. Its plans show which ones do.
        self._advisor = _connect()
        #: For each such index, its table and what the planner is told about it.
        self._candidates: dict[str, tuple[Relation, str, str]] = {}
        self._indexed: set[str] = set()
        self._made: set[Relation] = set()
        self._work_left = math.inf
        self.connection.set_progress_handler(self._has_run_out, INSTRUCTIONS_PER_LOOK)

    def _has_run_out(self) -> bool:
        self._work_left -= INSTRUCTIONS_PER_LOOK
        return self._work_left < 0

    def begin(self) -> None:
        self.connection.execute("begin")
        self._work_left = INSTRUCTIONS_PER_QUESTION

    def end(self) -> None:
        """Empty the tables that a question has filled."""
        self._work_left = math.inf
        if self.connection.in_transaction:
            self.connection.execute("rollback")

    def run_on_both(self, text: str, *values: Any) -> None:
        for connection in (self._advisor, self.connection):
            connection.execute(text, values)

    def create(self, table: Relation, types: Mapping[str, str | None], rows: int | None = None) -> None:
        """An empty table for a copy with so many `rows`, or else for a question's own. `types` are the engine's."""
        if table in self._made:
            return
        columns = {name: _affinity(name, kind) for name, kind in types.items()}
        self.run_on_both(statement("resident/table", table=table, columns=columns))
        self._made.add(table)
        size = OWN_ROWS if rows is None else max(rows, 1) if rows <= FEW_ROWS else MANY_ROWS
        self.run_on_both("insert into sqlite_stat1 values (?, null, ?)", str(table), str(size))
        if size == MANY_ROWS:
            for indexed, matches in _possible_indexes(types).items():
                name = f"index_{len(self._candidates)}"
                self._candidates[name] = (
                    table,
                    f"create index {name} on {table} ({indexed})",
                    f"{size} {matches}",
                )
                self._index(self._advisor, name)
        self.run_on_both("analyze sqlite_schema")

    def _index(self, connection: apsw.Connection, name: str) -> None:
        table, create, statistics = self._candidates[name]
        connection.execute(create)
        connection.execute("insert into sqlite_stat1 values (?, ?, ?)", (str(table), name, statistics))

    def prepare(self, select: Statement, values: Mapping[str, Any]) -> list[str]:
        """Make the indexes that a SELECT would use, and return its columns."""
        found = apsw.ext.query_info(self._advisor, str.__str__(select), values, explain_query_plan=True)
        for name in set(re.findall(r"\bindex_\d+", str(found.query_plan))) - self._indexed:
            self._index(self.connection, name)
            self.connection.execute("analyze sqlite_schema")
            self._indexed.add(name)
        return [column[0] for column in found.description]

    def fill(
        self, table: Relation, columns: Sequence[str], batches: Iterable[Sequence[Sequence[Any]]]
    ) -> None:
        """Replace the rows. Many go in with each statement, which is twice as fast as `executemany`."""
        self.connection.execute(f"delete from {table}")
        for rows in batches:
            values = list(itertools.chain.from_iterable(rows))
            self.connection.execute(insert(table, tuple(columns), len(rows)), values)

    def close(self) -> None:
        self.connection.close()
        self._advisor.close()


def _possible_indexes(columns: Iterable[str]) -> dict[str, str]:
    """With how many rows the planner is to expect for one value of the first column, and of both."""
    keys, ids = (
        [SQLITE.identifier(name) for name in columns if name.endswith(end)] for end in ("_key", "_id")
    )
    # With both columns in an index, the one is found from the other without a look at the table.
    twins = [pair for pair in _TWINS if set(pair) <= set(columns)]
    return {
        **dict.fromkeys(map(SQLITE.identifier, columns), "1000"),
        **dict.fromkeys([*keys, *ids], "20"),
        **{f"cast({name} as {SQLITE.text})": "20" for name in ids},
        **{f"{first}, {second}": "20 1" for first, second in itertools.permutations(keys, 2)},
        **{", ".join(pair): "19 19" for pair in twins},
    }


def statement(template: str, /, **params: Any) -> str:
    """As plain text, by which the driver finds the prepared statement sooner."""
    return str.__str__(render(SQLITE, template, **params))


@lru_cache(maxsize=16)
def insert(table: Relation, columns: tuple[str, ...], rows: int = 1) -> str:
    return statement("resident/insert", table=table, columns=columns, rows=rows)
