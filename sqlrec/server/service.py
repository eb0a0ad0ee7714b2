"""The server without HTTP: it answers from the current version, writes the journal, and follows the database."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from sqlrec.commands.live.posted import say_what_is_stranded
from sqlrec.commands.live.quick import NeedsEngine, NeedsTime
from sqlrec.commands.session import Session
from sqlrec.engines import is_postgres
from sqlrec.errors import EngineError, SqlrecError
from sqlrec.server.questions import first_questions
from sqlrec.server.versions import Version
from sqlrec.server.writer import Writer
from sqlrec.storage.journal.base import Kind, Outdated
from sqlrec.storage.models import find_built

log = logging.getLogger("sqlrec")

T = TypeVar("T")
Question = Callable[[Version, Session], T]

SECONDS_BETWEEN_LOOKS = 0.2
SECONDS_AFTER_TROUBLE = 2
SECONDS_BETWEEN_PRUNINGS = 600
# While the journal cannot be written, so many lists wait to be logged, and older ones are dropped.
MOST_UNLOGGED = 100_000
MOST_REHEARSED = 100


class Service:
    def __init__(self, session: Session) -> None:
        self._template = replace(session, read_only=True, progress=False, rereads_settings=False)
        self.file = _file_of(session)
        self._writer = Writer(replace(self._template), session.config.serve.keep_days)
        self._moving_turn, self._stopped = threading.Lock(), threading.Event()
        #: The lists that are yet to be logged: each one's request_id, its `Reply.shown` and its time.
        self.shown: deque[tuple[str, tuple[Any, ...], float]] = deque(maxlen=MOST_UNLOGGED)
        #: A question of each kind, which a new version rehearses before it takes over.
        self._usual: dict[Hashable, Question[Any]] = {}
        #: The last error of each task in the background, until the task works again.
        self.trouble: dict[str, str] = {}
        self.version = Version(self._template, self.file)
        # A wrong --db must not get a journal, so that waits until the database has been read.
        self.version.plainly(lambda plain: find_built(plain.store()))
        self.version.plainly(say_what_is_stranded)
        self._prune()
        self._rehearse(self.version)
        tasks = {
            self._follow: SECONDS_BETWEEN_LOOKS,
            self._log_shown: SECONDS_BETWEEN_LOOKS,
            self._prune: SECONDS_BETWEEN_PRUNINGS,
        }
        self._threads = [
            threading.Thread(target=self._repeat, args=task, daemon=True) for task in tasks.items()
        ]
        for thread in self._threads:
            thread.start()

    def close(self) -> None:
        self._stopped.set()
        for thread in self._threads:
            thread.join()
        with suppress(SqlrecError):
            self._log_shown()
        self._writer.close()
        self.version.close()

    # Answering

    def at_once(self, question: Question[T]) -> T:
        """Raises NeedsTime where the answer would hold up other requests, and NeedsEngine where it cannot be quick."""
        version = self.version
        try:
            if self.file:
                return version.quickly(partial(question, version), may_take_time=False)
        except Outdated:
            pass
        raise NeedsTime

    def answer(self, question: Question[T], kind: Hashable = None) -> T:
        """Try the quick session first if the question has a `kind`, which it shares with those of the same plan."""
        retries = 0 if self.file else 2
        while True:
            version = self.version
            try:
                if kind:
                    with suppress(NeedsTime, NeedsEngine):
                        found = version.quickly(partial(question, version), may_take_time=True)
                        if len(self._usual) < MOST_REHEARSED:
                            self._usual[kind] = question
                        return found
                return version.plainly(partial(question, version))
            except Outdated:
                self._move_on(version)
            except EngineError:
                # On a server, a build may have just replaced a table. Or else the connection is lost.
                if (retries := retries - 1) < 0:
                    raise
                if not retries:
                    self._move_on(version)

    # Writing

    def append(self, kind: Kind, rows_of: Callable[[Version], Sequence[Sequence[Any]]]) -> tuple[int, int]:
        """Returns how many rows there were, and how many of them were new."""
        while True:
            version = self.version
            if not (rows := rows_of(version)):
                return 0, 0
            try:
                return len(rows), self._writer.append(version, kind, rows)
            except Outdated:
                self._move_on(version)

    def _log_shown(self) -> None:
        lists = [self.shown.popleft() for _ in range(len(self.shown))]
        try:
            self.append("shown", lambda version: version.rows.shown(lists))
        except SqlrecError:
            self.shown.extend(lists)
            raise

    def _prune(self) -> None:
        with self._writer.journal(version := self.version) as journal:
            journal.prune(journal.taken_in(version.state))

    # Following the database

    def _repeat(self, task: Callable[[], None], seconds: float) -> None:
        wait = seconds
        while not self._stopped.wait(wait):
            started = time.monotonic()
            try:
                task()
                self.trouble.pop(task.__name__, None)
                # Looking at a large table on a server must not keep that busy.
                wait = (
                    seconds
                    if self.file
                    else min(max(seconds, 5 * (time.monotonic() - started)), 10 * seconds)
                )
            except Exception as error:
                if self.trouble.get(task.__name__) != str(error):
                    log.error(
                        "%s The server goes on with what it has.",
                        error,
                        exc_info=not isinstance(error, SqlrecError),
                    )
                self.trouble[task.__name__], wait = str(error), SECONDS_AFTER_TROUBLE

    def _follow(self) -> None:
        version = self.version
        with suppress(Outdated, EngineError):
            if not version.is_behind():
                return
        ready = self._next_version()
        try:
            with suppress(Outdated):
                if ready.journal_file != version.journal_file:
                    # Another database has the name now. It takes over once it is built.
                    ready.plainly(lambda plain: find_built(plain.store()))
                    ready.plainly(say_what_is_stranded)
                self._rehearse(ready)
            with self._moving_turn:
                if self.version is version:
                    self.version, ready = ready, version
        finally:
            ready.close()

    def _move_on(self, version: Version) -> None:
        """Replace it now, with no time to rehearse."""
        with self._moving_turn:
            if self.version is not version:
                return
            try:
                self.version = self._next_version()
            except SqlrecError as error:
                raise EngineError(error) from error
        version.close()

    def _next_version(self) -> Version:
        version = Version(self._template, self.file)
        try:
            # Its sessions must find a journal from their first question on.
            with self._writer.journal(version):
                pass
        except SqlrecError:
            version.close()
            raise
        if version.erasures != self.version.erasures:
            # They name people.
            self._usual.clear()
        return version

    def _rehearse(self, version: Version) -> None:
        """Raises if it cannot give even a plain list, as after a slip in the rules."""
        first = version.plainly(first_questions)
        for question in first[:1]:
            version.plainly(partial(question, version))
        for question in [*first, *self._usual.copy().values()]:
            with suppress(NeedsEngine, Outdated, SqlrecError):
                if not self._stopped.is_set():
                    version.quickly(partial(question, version), may_take_time=True)


def _file_of(session: Session) -> Path | None:
    """None for PostgreSQL."""
    if isinstance(session.db, str) and is_postgres(session.db):
        return None
    if not isinstance(session.db, str | Path) or not (path := Path(session.db).expanduser()).is_file():
        raise SqlrecError(
            "--db must be a DuckDB file that `sqlrec build` made, or a URL that starts with postgresql://."
        )
    return path.resolve()
