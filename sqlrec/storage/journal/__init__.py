"""Where servers write: events, stock changes and what was shown. It takes writes while a build has the database."""

import glob
from pathlib import Path

from sqlrec.engines.duckdb.engine import DuckDB
from sqlrec.execution.engine import Engine
from sqlrec.execution.steps import slug
from sqlrec.storage.journal.base import Journal, table_name
from sqlrec.storage.state import ID_LENGTH


def path_beside(database: Path, database_id: str, engine: Engine) -> Path:
    """With the id, a new database of the same name does not get the old one's events, and a restored one does."""
    assert isinstance(engine, DuckDB)
    # Each schema of a file is a database of its own, and its journal is no leftover.
    schema = "" if (name := slug(engine.schema)) == "main" else f"-{name}"
    return database.with_name(f"{database.name}.{database_id}{schema}.live")


def _database_of(path: Path) -> Path:
    return path.with_suffix("").with_suffix("")


def others_beside(database: Path | None, own: Path | None) -> list[Path]:
    """The journals of earlier databases of this name, and of this database under a name that it has lost."""
    if not (database and own):
        return []
    ending = own.name.removeprefix(f"{database.name}.")
    same_name = database.parent.glob(
        f"{glob.escape(database.name)}.{'[0-9a-f]' * ID_LENGTH}{ending[ID_LENGTH:]}"
    )
    same_id = database.parent.glob(f"*.{ending}")
    renamed = (path for path in same_id if not _database_of(path).exists())
    return sorted({*same_name, *renamed} - {own})


def open_file(path: Path) -> Journal:
    from sqlrec.storage.journal.file import FileJournal

    return FileJournal(path)


def open_journal(engine: Engine | None, path: Path | None, keep_days: float | None = None) -> Journal | None:
    """The journal in that file, or else in the engine's server. Only a server, which gives `keep_days`, makes one."""
    if path and (keep_days or path.exists()):
        if keep_days and not path.exists():
            from sqlrec.storage.journal.file import create_file

            create_file(path, _database_of(path), keep_days)
        journal = open_file(path)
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
