"""Write the journal. Batches that arrive while one is being written share the next wait for the disk."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from sqlrec.commands.session import Session
from sqlrec.errors import EngineError, SqlrecError
from sqlrec.server.versions import Version
from sqlrec.storage.journal import open_journal
from sqlrec.storage.journal.base import Journal, Kind


@dataclass(eq=False)
class _Batch:
    version: Version
    kind: Kind
    rows: Sequence[Sequence[Any]]
    #: How many of the rows were new, once they are on disk.
    new: int | None = None


class Writer:
    def __init__(self, session: Session, keep_days: float) -> None:
        """The session is its own, and connects only to PostgreSQL."""
        self._session, self._keep_days, self._turn = session, keep_days, threading.Lock()
        self._waiting: list[_Batch] = []
        #: The journal that is open, and the version that it was opened for.
        self._journal: Journal | None = None
        self._version: Version | None = None

    def append(self, version: Version, kind: Kind, rows: Sequence[Sequence[Any]]) -> int:
        """Returns how many of the rows were new."""
        self._waiting.append(batch := _Batch(version, kind, rows))
        try:
            with self.journal(version) as journal:
                if batch.new is None:
                    batches = [
                        each
                        for each in self._waiting.copy()
                        if each.new is None and each.version is version and each.kind == kind
                    ]
                    counts = journal.append(kind, [each.rows for each in batches], version.erasures)
                    for each, count in zip(batches, counts, strict=True):
                        each.new = count
        finally:
            self._waiting.remove(batch)
        return batch.new or 0

    @contextmanager
    def journal(self, version: Version) -> Iterator[Journal]:
        """That of the version's database, which is made if there is none."""
        with self._turn:
            try:
                # The file may be another database's now, or a connection may have been lost.
                if self._version is not version:
                    self.close()
                if not self._journal:
                    engine = None if version.journal_file else self._session.engine
                    self._journal = open_journal(engine, version.journal_file, self._keep_days)
                    self._version = version
                assert self._journal
                yield self._journal
            except SqlrecError as error:
                self.close()
                raise EngineError(error) from error

    def close(self) -> None:
        if self._journal:
            self._journal.close()
        self._journal = self._version = None
        self._session.close()
