"""What a journal holds and does, wherever it is kept."""

import itertools
import os
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import cached_property, lru_cache
from typing import Any, Literal, NamedTuple

from sqlrec.dialects import Dialect, Sql
from sqlrec.execution.engine import Engine
from sqlrec.relations import Relation
from sqlrec.storage.state import State
from sqlrec.templates import render

Kind = Literal["events", "stock", "shown"]

#: Each table's columns after its position.
COLUMNS: dict[Kind, dict[str, str]] = {
    "events": {
        **dict.fromkeys(("event_id", "user_id", "item_id", "event", "basket_id"), "text"),
        **dict.fromkeys(("seconds", "rating", "quantity", "price"), "number"),
        "is_untimed": "whole",
    },
    "stock": {"item_id": "text", "available": "whole"},
    "shown": {
        **dict.fromkeys(("request_id", "user_id", "placement", "model", "arm", "item_ids"), "text"),
        "seconds": "number",
        "run_id": "whole",
    },
}
ROWS_PER_INSERT = 100


class Head(NamedTuple):
    """The row of sql/journal/head.sql."""

    position: int
    events: int
    stock: int
    erasures: int
    keep_days: float


class Outdated(Exception):
    """Someone has been forgotten since the caller last read the database."""


def table_name(kind: str) -> str:
    return f"sqlrec_journal_{kind}"


class Journal(ABC):
    """Several threads may share one. Every method raises `EngineError` when it cannot be read or written."""

    #: What comes before a parameter's number.
    sign: str

    def __init__(self, dialect: Dialect, tables: dict[str, Relation]) -> None:
        self.dialect, self.tables, self._lock = dialect, tables, threading.RLock()
        self._render = lru_cache(2 * ROWS_PER_INSERT)(
            lambda name, **params: str.__str__(render(dialect, f"journal/{name}", tables=tables, **params))
        )

    @abstractmethod
    def _execute(self, statement: str, values: Sequence[Any] = ()) -> list[Any]:
        """The rows that it gives."""

    @abstractmethod
    def _insert(self, statement: str, values: Sequence[Any]) -> int:
        """How many rows it added."""

    @abstractmethod
    def _transaction(self) -> AbstractContextManager[None]: ...

    @abstractmethod
    def _run_script(self, script: str) -> None:
        """Several statements, in one transaction."""

    @abstractmethod
    def readable_by(self, engine: Engine, kind: Kind, after: int) -> Relation:
        """A relation of the engine's that now has all the rows after that position, and perhaps others."""

    @abstractmethod
    def close(self) -> None: ...

    def create(self, keep_days: float) -> None:
        given = {"kinds": COLUMNS, "keep_days": keep_days, "name": os.urandom(8).hex()}
        self._run_script(render(self.dialect, "journal/create", tables=self.tables, **given))

    @cached_property
    def name(self) -> str:
        with self._lock:
            return str(self._execute(self._render("name"))[0][0])

    def taken_in(self, state: State) -> int:
        """The last position that the database has taken in. A copy of it may have had a journal of its own."""
        return state.journal_positions.get(self.name, 0)

    def head(self) -> Head:
        with self._lock:
            return Head(*self._execute(self._render("head"))[0])

    def filled(self, after: int) -> set[str]:
        """Which of "event" and "rating" have a value in the events after that position."""
        with self._lock:
            counts = self._execute(self._render("filled", sign=Sql(self.sign)), [after])[0]
        return {name for name, count in zip(("event", "rating"), counts, strict=True) if count}

    def has_posted(self, user_id: str, after: int) -> bool:
        with self._lock:
            return bool(
                self._execute(self._render("posted_since", sign=Sql(self.sign)), [user_id, after])[0][0]
            )

    def append(self, kind: Kind, batches: Sequence[Sequence[Sequence[Any]]], erasures: int) -> list[int]:
        """Store all the batches on disk, or none. Returns how many rows of each were new.

        `erasures` is what the caller knows of.
        """
        reserve = self._render(
            "reserve", sign=Sql(self.sign), kind=Sql(kind), moves_head=kind in Head._fields
        )
        count = sum(map(len, batches))
        with self._lock, self._transaction():
            last, known = self._execute(reserve, (time.time_ns() // 1000, count))[0]
            if known != erasures:
                raise Outdated
            positions = itertools.count(last - count + 1)
            return [self._add(kind, [(next(positions), *row) for row in rows]) for rows in batches]

    def _add(self, kind: Kind, rows: Sequence[Sequence[Any]]) -> int:
        added = 0
        for first in range(0, len(rows), ROWS_PER_INSERT):
            some = rows[first : first + ROWS_PER_INSERT]
            insert = self._render("insert", table=self.tables[kind], rows=len(some), width=len(some[0]))
            added += self._insert(insert, list(itertools.chain.from_iterable(some)))
        return added

    def erase(self, user_ids: Sequence[str]) -> None:
        self._run_script(render(self.dialect, "journal/erase", tables=self.tables, users=user_ids))

    def prune(self, absorbed: int) -> None:
        """`absorbed` is the last position that the database has taken in."""
        expired = int((time.time() - self.head().keep_days * 86400) * 1e6)
        self._run_script(
            render(self.dialect, "journal/prune", tables=self.tables, absorbed=absorbed, expired=expired)
        )
