"""Where servers write: events, stock changes and what was shown. It takes writes while a build has the database."""

from pathlib import Path

from sqlrec.execution.engine import Engine
from sqlrec.storage.journal.base import Journal, table_name


def path_beside(database: Path) -> Path:
    return database.with_name(f"{database.name}.live")


def open_journal(
    engine: Engine | None, database: Path | None, keep_days: float | None = None
) -> Journal | None:
    """The journal of that file, or else of the engine's server. Only a server, which gives `keep_days`, makes one."""
    journal: Journal
    if database and (keep_days or path_beside(database).exists()):
        from sqlrec.storage.journal.file import FileJournal, create_file

        if keep_days and not path_beside(database).exists():
            create_file(path_beside(database), database, keep_days)
        journal = FileJournal(path_beside(database))
    elif (
        engine and engine.dialect.name == "postgres" and (keep_days or table_name("head") in engine.objects())
    ):
        from sqlrec.storage.journal.postgres import PostgresJournal

        journal = PostgresJournal(engine)
    else:
        return None
    if keep_days:
        journal.create(keep_days)
    return journal
