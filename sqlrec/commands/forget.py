"""`forget`: one transaction erases the rows and refits the models, and then the files are written anew."""

import logging
import re
import secrets
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sqlrec.commands.answers.context import typed_id
from sqlrec.commands.builds import building, snapshot
from sqlrec.commands.load.follows import LATEST
from sqlrec.commands.locating import locate, open_source
from sqlrec.commands.session import Session
from sqlrec.config import Rules
from sqlrec.dialects import Sql
from sqlrec.engines.duckdb.engine import DuckDB, translated_errors
from sqlrec.engines.duckdb.file import check_sole_connection, rewrite
from sqlrec.errors import SqlrecError
from sqlrec.execution.inline import Inline
from sqlrec.execution.runner import Runner, running
from sqlrec.pipeline.forgotten import Forgotten, is_forgotten
from sqlrec.pipeline.interactions import Data
from sqlrec.pipeline.source import Location, Source
from sqlrec.rows import Rows
from sqlrec.storage import results
from sqlrec.storage.ids import WHOLE_NUMBER
from sqlrec.storage.models import save_model
from sqlrec.storage.record import ModelRecord
from sqlrec.storage.store import Store

log = logging.getLogger("sqlrec")

LOADED = {"events": "events", "follows": LATEST}
NAMES_A_PERSON = re.compile("user|person|author|owner|creator|seller|customer|member", re.IGNORECASE)


def forget(session: Session, users: Sequence[object]) -> Rows:
    """One row per user: how many events and links they had."""
    store = session.store()
    user_ids, location = _ids(store, users), locate(session, store)
    own_file = _own_file(store, location)
    if own_file:
        check_sole_connection(own_file.connection, own_file.label)
    source = _source(store, location)
    found = _mentions(store, source, user_ids)
    known = sum(found.values(), Counter[str]())
    _check_all_match(store, [user_id for user_id in user_ids if not known[user_id]])
    if known:
        _erase(session, store, location, user_ids)
    try:
        snapshot.refresh_copies(session)
        if own_file and (home := store.engine.file()):
            session.db = home
            with translated_errors():
                rewrite(own_file.connection, home, session.close)
    except SqlrecError as error:
        raise SqlrecError(
            f"The rows are erased, but a file still holds them. {error} Then run this `forget` again."
        ) from error
    store = session.store()
    # Through someone's open connection the file cannot be replaced, so that is left for a later run.
    if own_file or "events" in location or not store.engine.file():
        with store.publishing():
            store.state.forget_unfinished = False
    _say_what_is_left(session, store, location, source, user_ids)
    return Rows(
        ["user_id", "events", "links"],
        [(user_id, found["events"][user_id], found["follows"][user_id]) for user_id in user_ids],
    )


def undo(session: Session, users: Sequence[object]) -> Rows:
    """Drop these users' hashes. One row per user."""
    store = session.store()
    user_ids = _ids(store, users)
    for user_id in user_ids:
        if not is_forgotten(store.state.forgotten, user_id):
            raise SqlrecError(f'The user "{user_id}" is not forgotten, so nothing was changed. Check the id.')
    with store.publishing():
        kept = store.state.forgotten
        assert kept
        hashes = set(kept.hashes) - set(map(kept.hash_of, user_ids))
        store.state.forgotten = replace(kept, hashes=sorted(hashes)) if hashes else None
    log.info(
        "Later loads and builds accept their events. What was erased is back only if it is loaded again."
    )
    return Rows(["user_id"], [(user_id,) for user_id in user_ids])


def _ids(store: Store, users: Sequence[object]) -> list[str]:
    if not users:
        raise SqlrecError("Name at least one user to forget.")
    return list(dict.fromkeys(typed_id(store, "user", user) for user in users))


def _own_file(store: Store, location: Location) -> DuckDB | None:
    """The engine, if its file is sqlrec's to replace."""
    engine = store.engine
    return engine if isinstance(engine, DuckDB) and engine.path and "events" not in location else None


def _source(store: Store, location: Location) -> Source | None:
    has_events = store.table("events") or "events" in location
    return open_source(Inline(store.engine.dialect), store, location) if has_events else None


def _count(store: Store, relation: Sql | None, columns: list[str], user_ids: list[str]) -> Counter[str]:
    if not relation:
        return Counter()
    found = store.engine.fetch("forget/mentions", relation=relation, columns=columns, users=user_ids)
    return Counter(dict(found.values))


def _mentions(store: Store, source: Source | None, user_ids: list[str]) -> dict[str, Counter[str]]:
    links = store.table(LOADED["follows"]) or (source.follows if source else None)
    found = {
        "events": _count(store, source.events if source else None, ["user_id"], user_ids),
        "follows": _count(store, links, ["user_id", "followed_id"], user_ids),
    }
    # A model may still know someone whose events have gone.
    for record in store.state.models.values():
        table = record.tables["users"]
        found[table] = _count(store, store.table(table), ["user_id"], user_ids)
        found[table].update(set(record.rules.exclude_users) & set(user_ids))
    return found


def _check_all_match(store: Store, absent: list[str]) -> None:
    for user_id in absent:
        if not is_forgotten(store.state.forgotten, user_id):
            raise SqlrecError(
                f'No event, link or model names the user "{user_id}", so nothing was changed. '
                "Check the id, and --db."
            )
        if not store.state.forget_unfinished:
            raise SqlrecError(f'The user "{user_id}" is already forgotten, so nothing was changed.')


def _erase(session: Session, store: Store, location: Location, user_ids: list[str]) -> None:
    state, engine = store.state, store.engine
    kept = state.forgotten or Forgotten(secrets.token_hex(16), [])
    state.forgotten = replace(
        kept,
        hashes=sorted({*kept.hashes, *map(kept.hash_of, user_ids)}),
        kept_zero=kept.kept_zero or any(re.fullmatch(WHOLE_NUMBER, user_id) for user_id in user_ids),
    )
    state.forget_unfinished = True
    state.events_version += 1
    rules = state.rules
    rules = replace(rules, exclude_users=[each for each in rules.exclude_users if each not in user_ids])
    with running(engine, progress=session.progress) as steps:
        finished = _refit(steps, store, location, rules, user_ids) if store.state.models else []
        with steps.step("publish"), results.publishing(store):
            for kind, name in LOADED.items():
                if table := store.table(name):
                    engine.fetch("forget/own_rows", table=table, kind=kind, users=user_ids, delete=True)
            state.models, state.rules = {}, rules
            for record, tables, run in finished:
                save_model(store, record, tables)
                store.append("runs", steps.render("results/run", run=run))
                state.last_run = record.run_id
            if not finished:
                state.default_model = state.experiment = None


def _refit(
    steps: Runner, store: Store, location: Location, rules: Rules, user_ids: list[str]
) -> list[tuple[ModelRecord, dict[str, Sql], dict[str, Any]]]:
    """Every model with its stored settings, as if these users had never been there."""
    source = open_source(steps, store, location)
    for kind in LOADED:
        if kind not in location and (table := store.table(kind)):
            left: Any = steps.view(
                kind, "forget/own_rows", table=table, kind=kind, users=user_ids, delete=False
            )
            source = replace(source, **{kind: left})
    if not steps.count(source.events):
        log.warning("No events are left, so the models are dropped.")
        return []
    prepared: dict[str, Data] = {}
    finished = []
    for run_id, record in enumerate(store.state.models.values(), store.state.last_run + 1):
        try:
            finished.append(
                building.build_one(steps, store, source, rules, replace(record, run_id=run_id), prepared)
            )
        except SqlrecError as error:
            raise SqlrecError(
                f"Nobody was forgotten, because {record.name} could not be refitted. {error} "
                f"Or drop it first, with `sqlrec build --drop {record.name}`."
            ) from error
    return finished


def _say_what_is_left(
    session: Session, store: Store, location: Location, source: Source | None, user_ids: list[str]
) -> None:
    log.info(
        "Only a salted hash is kept, so that later loads and builds skip them. `forget --undo` drops it."
    )
    for kind in ("events", "follows"):
        if kind in location:
            log.warning("%s is your table, and yours to clean: sqlrec only reads it.", location[kind].table)
    if "events" in location:
        log.warning("The database may keep deleted rows in its files until you vacuum or copy it.")
    elif store.state.forget_unfinished:
        log.warning(
            "The deleted rows stay in the bytes of this connection's file. "
            "Close it, and run this `forget` again with the file's path."
        )
    if source and source.catalog:
        for name, _ in source.catalog_columns:
            if NAMES_A_PERSON.search(name) and _count(store, source.catalog, [name], user_ids):
                log.warning(
                    'The column "%s" of your items holds that id too. Clear it there, and reload.', name
                )
    if set(session.config.rules.exclude_users) & set(user_ids):
        log.warning("Take them out of exclude_users in sqlrec.toml, or the next build stores the id again.")
    log.info("Out of reach: the files that you loaded, exports, reports, backups and tables of your own.")
