"""`forget`: one transaction erases the rows and refits the models, and then the files are written anew."""

import logging
import re
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from typing import Any

from sqlrec.commands.answers.ids import typed_id
from sqlrec.commands.builds import building, functions, guards, refitting, snapshot
from sqlrec.commands.forget import runs, traces
from sqlrec.commands.live import exported, posted
from sqlrec.commands.load.follows import LATEST
from sqlrec.commands.load.unload import SHARED
from sqlrec.commands.locating import LIVE_EVENTS, locate, open_source
from sqlrec.commands.session import Session
from sqlrec.config import Guards
from sqlrec.engines.duckdb.engine import DuckDB, translated_errors
from sqlrec.engines.duckdb.file import check_sole_connection, rewrite
from sqlrec.errors import SqlrecError
from sqlrec.execution.inline import Inline
from sqlrec.execution.runner import Runner, running
from sqlrec.pipeline.forgotten import Forgotten, is_forgotten
from sqlrec.pipeline.interactions import Data
from sqlrec.pipeline.source import Location, Source
from sqlrec.rows import Rows
from sqlrec.storage import kept, results
from sqlrec.storage.ids import WHOLE_NUMBER
from sqlrec.storage.models import save_model
from sqlrec.storage.store import Store

log = logging.getLogger("sqlrec")


def forget(session: Session, users: Sequence[object]) -> Rows:
    """One row per user: how many events and links they had. An error says where they remain."""
    posted.absorb(session)
    store = session.store()
    people = {user_id: traces.spellings(user_id) for user_id in _ids(store, users)}
    user_ids, location = list(chain(*people.values())), locate(session, store)
    if own_file := _own_file(store):
        check_sole_connection(own_file.connection, own_file.label)
    source = _source(store, location)
    events = traces.count_events(store, source, user_ids)
    all_links = store.table(LATEST) or (source.follows if source else None)
    links = traces.count(store, all_links, traces.USER_COLUMNS, user_ids)
    known = sum(traces.in_own_tables(store, user_ids).values(), events + links)
    known.update(set(store.state.rules.exclude_users) & set(user_ids))
    for user_id, spellings in people.items():
        if not any(known[each] for each in spellings):
            _check_absent(store, location, user_id)
    item_columns = traces.in_item_columns(store, source, user_ids) if source else []
    if known or not all(is_forgotten(store.state.forgotten, user_id) for user_id in people):
        _erase(session, store, location, user_ids)
    posted.erase(session, user_ids)
    _say_what_is_left(session, location, item_columns, user_ids)
    _clean_files(session, location, user_ids)
    if store.state.counts_forgotten:
        raise SqlrecError(
            "They are gone from sqlrec's tables and files, but still count in the totals of the served models. "
            "Those were not refitted, since that would undo a rollback or get past the guards. "
            "Correct the input and run `sqlrec build`, which finishes the job."
        )
    return Rows(
        ["user_id", "events", "links"],
        [
            (user_id, sum(events[each] for each in spellings), sum(links[each] for each in spellings))
            for user_id, spellings in people.items()
        ],
    )


def undo(session: Session, users: Sequence[object]) -> Rows:
    """Drop these users' hashes. One row per user."""
    store = session.store()
    user_ids = _ids(store, users)
    for user_id in user_ids:
        if not is_forgotten(store.state.forgotten, user_id):
            raise SqlrecError(f'The user "{user_id}" is not forgotten, so nothing was changed. Check the id.')
    with store.publishing():
        before = store.state.forgotten
        assert before
        hashes = set(before.hashes) - {
            before.hash_of(each) for user_id in user_ids for each in traces.spellings(user_id)
        }
        store.state.forgotten = replace(before, hashes=sorted(hashes)) if hashes else None
        functions.publish(session, store)
    log.info(
        "Later loads and builds accept their events. What was erased is back only if it is loaded again."
    )
    return Rows(["user_id"], [(user_id,) for user_id in user_ids])


def _ids(store: Store, users: Sequence[object]) -> list[str]:
    if not users:
        raise SqlrecError("Name at least one user to forget.")
    return list(dict.fromkeys(typed_id(store, "user", user) for user in users))


def _own_file(store: Store) -> DuckDB | None:
    """The engine, if sqlrec opened its file, and so can replace it."""
    engine = store.engine
    return engine if isinstance(engine, DuckDB) and engine.path else None


def _source(store: Store, location: Location) -> Source | None:
    has_events = store.table("events") or "events" in location
    return open_source(Inline(store.engine.dialect), store, location) if has_events else None


def _check_absent(store: Store, location: Location, user_id: str) -> None:
    """Refuse an id that no row names, unless a file's bytes still may."""
    state = store.state
    if is_forgotten(state.forgotten, user_id):
        # Whenever rows are deleted from a source table, its file can be cleaned again.
        if not (state.forget_unfinished or state.counts_forgotten or location):
            raise SqlrecError(f'The user "{user_id}" is already forgotten, so nothing was changed.')
    elif state.has_deleted_rows:
        log.warning(
            'No row names "%s" now, so check the id. Rows that were replaced or unloaded may have.', user_id
        )
    else:
        raise SqlrecError(
            f'No event, link or model names the user "{user_id}", so nothing was changed. Check the id, and --db.'
        )


def _erase(session: Session, store: Store, location: Location, user_ids: list[str]) -> None:
    state, engine = store.state, store.engine
    before = state.forgotten or Forgotten(secrets.token_hex(16), [])
    state.forgotten = replace(
        before,
        hashes=sorted({*before.hashes, *map(before.hash_of, user_ids)}),
        kept_zero=before.kept_zero or any(re.fullmatch(WHOLE_NUMBER, user_id) for user_id in user_ids),
    )
    state.forget_unfinished = True
    state.events_version += 1
    runs.unlist(store, user_ids)
    limits = session.current_guards(store)
    with running(engine, progress=session.progress) as steps:
        source = _remaining(steps, store, location, user_ids) if state.models else None
        new = _new_runs(steps, store, source, limits) if source else []
        same = _same_runs(steps, store, source) if source and not new else []
        with steps.step("publish"), results.publishing(store):
            for name in traces.loaded_tables(store):
                engine.fetch("forget/own_rows", **_own_rows(store, name, user_ids), delete=True)
            kept.note_forgetting(store)
            if new or not source:
                building.save_runs(store, new, limits.keep_runs, [] if new else list(state.models))
            elif same:
                for record, tables in same:
                    save_model(store, record, tables)
            else:
                runs.erase(store, user_ids)
            if not state.models:
                state.default_model = state.experiment = None
            functions.publish(session, store)
    if state.kept_builds:
        log.info("Earlier builds counted them too. Only their settings are kept, so `rollback` will refit.")


def _own_rows(store: Store, name: str, user_ids: list[str]) -> dict[str, Any]:
    table = store.engine.published(name)
    columns = traces.user_columns(store, table)
    return {
        "table": table,
        "columns": columns,
        "has_baskets": name in ("events", LIVE_EVENTS, SHARED, exported.ASIDE),
        "users": user_ids,
    }


def _remaining(steps: Runner, store: Store, location: Location, user_ids: list[str]) -> Source | None:
    """The data as if these users had never been there. None if that leaves no event."""
    source = open_source(steps, store, location)
    for kind in ("events", "follows", "users"):
        if kind not in location and store.table(kind):
            rows = _own_rows(store, kind, user_ids) | {"table": getattr(source, kind)}
            left: Any = steps.view(kind, "forget/own_rows", **rows, delete=False)
            source = replace(source, **{kind: left})
    if steps.count(source.events):
        return source
    log.warning("No events are left, so the models are dropped.")
    return None


def _new_runs(steps: Runner, store: Store, source: Source, limits: Guards) -> list[building.Finished]:
    """Every model on the events as they stand, unless that would undo a rollback or get past the guards."""
    state = store.state
    if kept.is_rolled_back(state):
        return []
    prepared: dict[str, Data] = {}
    finished = []
    for run_id, record in enumerate(state.models.values(), state.last_run + 1):
        with _blaming(record.name):
            new = replace(record, run_id=run_id)
            finished.append(building.build_one(steps, store, source, state.rules, new, prepared))
    return [] if any(guards.collapses(steps, store, [each[:2] for each in finished], limits)) else finished


def _same_runs(steps: Runner, store: Store, source: Source) -> list[guards.Candidate]:
    """Every served run on the loads that it learned from, unless one of those has gone."""
    # A catalogue of the user's own may be what the guards would stop.
    if "items" in store.state.source and not kept.is_rolled_back(store.state):
        return []
    finished: list[guards.Candidate] = []
    for record in store.state.models.values():
        if not (own := refitting.own_events(steps, store, source, record)):
            return []
        with _blaming(record.name):
            finished.append(refitting.again(steps, store, own, record))
    return finished


@contextmanager
def _blaming(model: str) -> Iterator[None]:
    try:
        yield
    except SqlrecError as error:
        raise SqlrecError(
            f"Nobody was forgotten, because {model} could not be refitted. {error} "
            f"Or drop it first, with `sqlrec build --drop {model}`."
        ) from error


def _clean_files(session: Session, location: Location, user_ids: list[str]) -> None:
    """Deleted rows stay in a file's bytes, so the copies and the database are written anew."""
    store = session.store()
    home, own_file = store.engine.file(), _own_file(store)
    try:
        lost = snapshot.refresh_copies(session)
        if home and (tables := traces.in_their_tables(store, location, user_ids)):
            raise SqlrecError(
                f"sqlrec only reads {' and '.join(tables)}, in {home}. Delete their rows there."
            )
        if home and not own_file:
            raise SqlrecError(
                f"{home} cannot be replaced while you hold it open. Close it, and connect by its path."
            )
        if home and own_file:
            session.db = home
            with translated_errors():
                rewrite(own_file.connection, home, session.close)
    except SqlrecError as error:
        raise SqlrecError(
            f"They are gone from sqlrec's tables, but a file still holds them. {error} Then run this `forget` again."
        ) from error
    store = session.store()
    with store.publishing():
        store.state.forget_unfinished = store.state.has_deleted_rows = False
        for place in lost:
            snapshot.stop_tracking(store, place)
    if lost:
        raise SqlrecError(
            f"They are gone from the database, but may remain in the copy that was published at {', '.join(lost)}. "
            "It has been moved or deleted, or is now another database's, so sqlrec stops tracking it. "
            "If it still exists, delete it or run `sqlrec build --publish` with its path."
        )


def _say_what_is_left(
    session: Session, location: Location, item_columns: list[str], user_ids: list[str]
) -> None:
    log.info(
        "Only a salted hash is kept, so that later loads and builds skip them. `forget --undo` drops it."
    )
    if not session.engine.file():
        for table in traces.in_their_tables(session.store(), location, user_ids):
            log.warning("%s is your table, and yours to clean: sqlrec only reads it.", table)
    if not session.engine.in_process:
        log.warning("The database may keep deleted rows in its files until you vacuum it.")
    for name in item_columns:
        log.warning('The column "%s" of your items holds that id too. Clear it there, and reload.', name)
    if set(session.config.rules.exclude_users) & set(user_ids):
        log.warning("exclude_users in sqlrec.toml holds that id too. Take it out there.")
    if mined := [name for name in ("itemsets", "rules") if session.store().table(name)]:
        log.warning(
            "The stored %s still count them, by no name. Run `sqlrec %s` again.",
            " and ".join(mined),
            mined[-1],
        )
    log.info("Out of reach: the files that you loaded, exports, backups and tables of your own.")
