"""`build --publish`: a file of finished results, renamed over the last one so that no reader waits."""

import logging
import os
import shutil
from contextlib import closing, suppress
from pathlib import Path

import duckdb

from sqlrec.commands.builds import copy_contents
from sqlrec.commands.session import Session
from sqlrec.engines.duckdb.engine import DuckDB
from sqlrec.engines.duckdb.file import COPY_TABLE, attach_new, drafting, put_in_place
from sqlrec.errors import EngineError, SqlrecError
from sqlrec.execution.engine import OWNER_MARK, Engine
from sqlrec.execution.runner import running
from sqlrec.relations import Statement, Table
from sqlrec.storage.models import find_built
from sqlrec.storage.store import Store

log = logging.getLogger("sqlrec")

_DRAFT = "sqlrec_draft"


def check_target(session: Session, target: str | Path) -> Path:
    """The file that `target` means, if a copy may be put there."""
    if "://" in str(target) or ":/" in str(target)[2:]:
        raise SqlrecError("--publish takes the path of a file. To write to a server, use `sqlrec export`.")
    path, home = Path(target).expanduser().resolve(), session.store().engine.file()
    if home and path in (home, Path(f"{home}.wal")):
        raise SqlrecError(f"{target} is the database itself. Give --publish another path.")
    # Making the draft's folder also shows that the path can be written.
    with drafting(path) as draft:
        if path.exists() and _origin(path, draft) is None:
            raise SqlrecError(
                f"{target} exists and is not a copy that sqlrec published, so it is left alone. "
                "Give --publish another path, or remove it."
            )
    return path


def publish(session: Session, target: str | Path) -> None:
    path, store = check_target(session, target), session.store()
    find_built(store)
    home = store.engine.file()
    # A copy that lies beside its database moves with it.
    place = str(path.relative_to(home.parent) if home and path.is_relative_to(home.parent) else path)
    state, folder = store.state, str(home.parent) if home else ""
    if state.published_from.get(place) != folder:
        with store.publishing():
            state.published_copies = sorted({*state.published_copies, place})
            state.published_from[place] = folder
    _write(session, store, path)


def refresh_copies(session: Session) -> list[str]:
    """Publish again wherever this database has published before. Returns the places whose copy is not found."""
    store = session.store()
    home, lost = store.engine.file(), []
    for place in list(store.state.published_copies):
        paths = [path for path in _whereabouts(store, place) if _is_copy_of(path, home)]
        lost += [] if paths else [place]
        for path in paths:
            if store.state.models:
                _write(session, store, path)
            else:
                path.unlink()
                log.warning("Removed %s, since no lists are left.", path)
        if paths and not store.state.models:
            with store.publishing():
                stop_tracking(store, place)
    return lost


def stop_tracking(store: Store, place: str) -> None:
    store.state.published_copies.remove(place)
    store.state.published_from.pop(place, None)


def _whereabouts(store: Store, place: str) -> set[Path]:
    """If the database has moved, its copy may have stayed where it was, or moved with it."""
    home = store.engine.file()
    if not home:
        return {Path(place)}
    then = Path(store.state.published_from.get(place, home.parent))
    return {(then / place).resolve(), (home.parent / os.path.relpath(then / place, then)).resolve()}


def _is_copy_of(path: Path, home: Path | None) -> bool:
    if not path.is_file():
        return False
    with drafting(path) as draft:
        origin = _origin(path, draft)
    if not origin:
        return origin == "" and not home
    # Where no database is left at the origin, this is the one that has moved.
    return not (path.parent / origin).is_file() or (path.parent / origin).resolve() == home


def _origin(path: Path, spare: Path) -> str | None:
    """Where the database that published `path` is, or None if it is no published copy."""

    def read(file: Path) -> str:
        with closing(DuckDB(None)) as probe:
            name = probe.dialect.literal(str(file))
            probe.execute(f"attach {name} as found (type duckdb, read_only)")
            about = probe.all_rows(Table(probe.dialect.identifier("found", "main", COPY_TABLE)))
            return str(probe.rows(about).first["origin"])

    if not path.is_file():
        return None
    try:
        return read(path)
    except EngineError as error:
        if isinstance(error.__cause__, duckdb.CatalogException) or "not a valid DuckDB" in str(error):
            return None
    # A reader's lock or a stale log is in the way, and a duplicate has neither.
    try:
        return read(shutil.copyfile(path, spare))
    except EngineError:
        return None


def _write(session: Session, store: Store, path: Path) -> None:
    home = store.engine.file()
    min_users = store.state.rules.publish_min_users
    with drafting(path) as draft:
        try:
            with running(store.engine, progress=session.progress) as steps:
                _copy_tables(
                    store.engine, dict(copy_contents.selects(session, steps, store, min_users)), draft
                )
            with closing(DuckDB(draft, schema="main")) as engine:
                copy = Store(engine)
                with copy.publishing():
                    copy_contents.finish(
                        copy, store, os.path.relpath(home, path.parent) if home else "", min_users
                    )
                # Closing would do this too, but would say nothing if the disk were full.
                engine.execute("checkpoint")
        except EngineError as error:
            raise SqlrecError(f"Cannot write {path}, so the last copy stays. {error}") from error
        put_in_place(draft, path, home)
    log.info("Published %s.", path)


def _copy_tables(engine: Engine, selects: dict[str, Statement], draft: Path) -> None:
    local = engine if isinstance(engine, DuckDB) else DuckDB(None)

    def put(name: str, select: Statement) -> None:
        table = local.dialect.identifier(_DRAFT, "main", name)
        local.execute(local.render("snapshot/table", table=table, select=select, mark=OWNER_MARK))

    try:
        attach_new(local.connection, draft, _DRAFT)
        for name, select in selects.items():
            if local is engine:
                put(name, select)
                continue
            with local.registered(engine.frame(select)) as rows:
                put(name, local.all_rows(rows))
    finally:
        with suppress(EngineError):
            local.execute(f"detach {_DRAFT}")
