"""When a program's questions are answered from memory: once it has asked enough of them to repay the loading."""

import logging
from collections.abc import Callable, Hashable
from functools import partial
from typing import TYPE_CHECKING, TypeVar

import duckdb

from sqlrec.commands.live.notices import with_notices
from sqlrec.commands.live.stamps import file_stamp
from sqlrec.commands.session import Session
from sqlrec.engines.duckdb.engine import DuckDB, translated_errors

if TYPE_CHECKING:
    from sqlrec.commands.live.quick import QuickSession

log = logging.getLogger("sqlrec")

T = TypeVar("T")

QUESTIONS_WORTH_LOADING = 10


class Memory:
    def __init__(self) -> None:
        self._stamp: Hashable = None
        self._asked = 0
        self._quick: QuickSession | None = None

    def answer(self, session: Session, question: Callable[[Session], T]) -> T:
        if quick := self._quick_session(session):
            from sqlrec.commands.live.quick import NeedsEngine

            try:
                journal = quick.journal()
                quick.follow(journal.head() if journal else None)
                found, notices = with_notices(partial(question, quick))
            except NeedsEngine:
                return question(session)
            for notice in notices:
                log.handle(notice)
            return found
        return question(session)

    def _quick_session(self, session: Session) -> "QuickSession | None":
        """Only a file of sqlrec's own shows every change, by whoever makes it."""
        engine, file = session.engine, session.file
        if not (file and isinstance(engine, DuckDB) and engine.path):
            return None
        if (stamp := (file_stamp(file), session.journal() is None, session.settings_stamp())) != self._stamp:
            self.release()
            self._stamp = stamp
        self._asked += 1
        if self._asked == QUESTIONS_WORTH_LOADING:
            store = session.store(copy_will_do=True)
            if not (store.is_copy or store.state.source):
                # This brings in numba.
                from sqlrec.commands.live.quick import QuickSession

                self._quick = QuickSession(session)
        return self._quick

    def before_query(self, sql: str) -> None:
        """A write to a temporary table, or in an open transaction, does not show in the file."""
        if not self._quick:
            return
        with translated_errors():
            statements = duckdb.extract_statements(sql)
        if any(each.type != duckdb.StatementType.SELECT for each in statements):
            self.release()

    def release(self) -> None:
        if self._quick:
            self._quick.release()
        self._quick, self._asked = None, 0
