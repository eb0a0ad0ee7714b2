"""The database as it stood at one moment, ready to answer. The server moves from one version to the next."""

import shutil
import threading
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from sqlrec.commands.live import console
from sqlrec.commands.live.posted import id_types
from sqlrec.commands.live.quick import NeedsTime, QuickSession
from sqlrec.commands.live.stamps import file_stamp, server_stamp
from sqlrec.commands.session import Session
from sqlrec.errors import SqlrecError
from sqlrec.files import reason, temporary_folder
from sqlrec.server.journal_rows import JournalRows
from sqlrec.server.replies import Replies
from sqlrec.storage.journal.base import Head, Outdated

T = TypeVar("T")

# File times tick every few milliseconds, so a write just after a copy began might not show in them.
SECONDS_UNCHANGED = 0.05
SECONDS_TO_WAIT_FOR_COPY = 60
# How long a request waits for the quick session, which may be loading a table, before it asks the engine.
SECONDS_TO_WAIT_FOR_TURN = 0.5


@contextmanager
def private_copy(path: Path) -> Iterator[tuple[Path, Hashable]]:
    """A copy of a DuckDB file and its log, and their stamp. Opening the file itself would lock out every build.

    If nothing wrote while they were copied, they are what a crash would have left, which DuckDB recovers from.
    """
    deadline = time.monotonic() + SECONDS_TO_WAIT_FOR_COPY
    try:
        while time.monotonic() < deadline:
            stamp = file_stamp(path)
            time.sleep(SECONDS_UNCHANGED)
            # The folder goes as soon as the copy is open, so a killed server leaves nobody's events behind.
            with temporary_folder() as folder:
                copy = folder / path.name
                if file_stamp(path) == stamp:
                    shutil.copyfile(path, copy)
                    with suppress(FileNotFoundError):
                        shutil.copyfile(f"{path}.wal", f"{copy}.wal")
                if file_stamp(path) == stamp:
                    yield copy, stamp
                    return
    except OSError as error:
        raise SqlrecError(f"Cannot copy {path} to the temporary folder: {reason(error)}") from None
    raise SqlrecError(f"{path} is being written all the time. Try again when that has finished.")


class Version:
    """Two sessions on the same data: a quick one, and a plain one for what that cannot answer."""

    def __init__(self, template: Session, file: Path | None) -> None:
        self._settings_stamp, self._file = template.settings_stamp(), file
        self._quick_turn, self._plain_turn, self._is_closed = threading.Lock(), threading.Lock(), False
        with ExitStack() as opened, ExitStack() as copied:
            self._stamp: Hashable
            db, self._stamp = copied.enter_context(private_copy(file)) if file else (template.db, None)
            self._plain, second = (
                opened.enter_context(replace(template, db=db, copied_from=file)) for _ in range(2)
            )
            self.journal_file, journal = self._plain.journal_file, self._plain.journal()
            #: How many times `forget` had run on what this version holds.
            self.erasures = journal.head().erasures if journal else 0
            if file:
                self._plain.engine.label = second.engine.label = str(template.db)
                if self.erasures and file_stamp(file) != self._stamp:
                    # The last of them may have come after the copy.
                    self.erasures -= 1
            else:
                self._stamp = server_stamp(self._plain.store())
            self._quick = QuickSession(second)
            opened.callback(self._quick.release)
            store, self.settings = self._quick.store(), self._plain.config.serve
            self.state, served = store.state, store.state.models.get(store.state.default_model or "")
            self.run_id = served.run_id if served else 0
            self.rows = JournalRows(store.state, id_types(store))
            self.replies = Replies()
            #: The last reply to /v1/status, after when it was worked out.
            self.overview: tuple[float, dict[str, Any]] | None = None
            self.items = console.item_columns(store, self.settings.item_columns)
            self._opened = opened.pop_all()

    def is_behind(self) -> bool:
        """Whether the database or the settings have changed since."""
        if self.journal_file and not self.journal_file.exists():
            return True
        stamp = (
            file_stamp(self._file) if self._file else self.plainly(lambda plain: server_stamp(plain.store()))
        )
        return stamp != self._stamp or self._plain.settings_stamp() != self._settings_stamp

    def quickly(self, question: Callable[[Session], T], may_take_time: bool) -> T:
        """Answer from memory. Raises NeedsTime if it would have to wait, and NeedsEngine if it cannot be done."""
        if not self._quick_turn.acquire(timeout=SECONDS_TO_WAIT_FOR_TURN if may_take_time else 0):
            raise NeedsTime
        try:
            self._quick.may_take_time = may_take_time
            self._quick.follow(self._head(self._quick))
            return question(self._quick)
        finally:
            self._quick_turn.release()

    def plainly(self, question: Callable[[Session], T]) -> T:
        with self._plain_turn:
            self._head(self._plain)
            return question(self._plain)

    def _head(self, session: Session) -> Head | None:
        """Raises Outdated if this version must answer no more."""
        if self._is_closed:
            raise Outdated
        journal = session.journal()
        if (head := journal.head() if journal else None) and head.erasures != self.erasures:
            raise Outdated
        return head

    def close(self) -> None:
        with self._quick_turn, self._plain_turn:
            self._is_closed = True
            self._opened.close()
