"""`rollback`: serve a kept build again. It learns from no later event, since those may be what went wrong."""

import logging
from dataclasses import replace

from sqlrec.commands.builds import functions, guards, refitting, snapshot
from sqlrec.commands.builds.listing import refilled_placements
from sqlrec.commands.live import posted
from sqlrec.commands.locating import open_source
from sqlrec.commands.session import Session
from sqlrec.dialects import Sql
from sqlrec.errors import SqlrecError
from sqlrec.execution.runner import Runner, running
from sqlrec.pipeline.exclusions import without_items
from sqlrec.pipeline.interactions import UserBatch
from sqlrec.pipeline.lists import eligibility, fill
from sqlrec.pipeline.placements import Page
from sqlrec.pipeline.source import Source, measure
from sqlrec.relations import Relation
from sqlrec.rows import Rows
from sqlrec.storage import experiments, kept, results
from sqlrec.storage.models import find_built, save_model
from sqlrec.storage.record import FITTED, ModelRecord
from sqlrec.storage.state import Build, State
from sqlrec.storage.store import Store

log = logging.getLogger("sqlrec")

#: The columns that say whose list a row is in.
OWNERS = ("placement", "user_key", "user_id", "viewed_key")


def rollback(session: Session, to: int | None = None) -> Rows:
    """Serve the build before this one, or the one that made the run `to`. Returns the served rows of `runs`."""
    with running(session.engine, progress=session.progress) as steps:
        posted.absorb(session)
        store = session.store()
        find_built(store)
        if build := _target(store.state, to):
            _serve(session, steps, store, build)
    if store.state.rollback_unfinished:
        _publish_again(session, store)
    run_ids = list(kept.served(store.state).runs.values())
    log.info(
        "Serving run %s. Loaded events stay as they are, and the next build uses them.", _listed(run_ids)
    )
    return store.engine.fetch("status/run", runs=store.table("runs"), run_ids=run_ids)


def _target(state: State, to: int | None) -> Build | None:
    """None if the right build is served already."""
    now = kept.served(state)
    builds = sorted([*state.kept_builds, now], key=lambda build: build.last_run)
    if to is not None:
        found = [build for build in builds if to in build.runs.values()][:1]
    else:
        # Run again after a kill, it finishes the job and goes no further back.
        found = [now] if state.rollback_unfinished else builds[: builds.index(now)][-1:]
    if not found:
        raise SqlrecError(
            f"{'No earlier run is' if to is None else f'Run {to} is not'} kept, so nothing was changed. "
            f"The runs at hand are {_listed(sorted(kept.every_run(state)))}. "
            "Take a bad load back with `sqlrec unload`, and build."
        )
    return None if found[0] == now else found[0]


def _serve(session: Session, steps: Runner, store: Store, build: Build) -> None:
    source, records = open_source(steps, store, store.state.source), kept.every_run(store.state)
    changes = {
        name: _available_now(steps.within(name), store, source, records[run_id])
        for name, run_id in build.runs.items()
        if records[run_id].tables
    }
    refitted = [
        _refitted(session, steps, store, source, records[run_id])
        for name, run_id in build.runs.items()
        if name not in changes
    ]
    latest = experiments.latest_moment(store, [store.tables_of(find_built(store))["facts"]])
    with steps.step("publish"), results.publishing(store):
        kept.restore(store, build)
        for record, made in refitted:
            save_model(store, record, made)
        for name, tables in changes.items():
            record = store.state.models[name]
            others = dict(record.tables)
            if "allowed" in others and "allowed" not in tables:
                store.drop(others.pop("allowed"))
            save_model(store, replace(record, tables=others), tables, keep=True)
        experiments.note_period(store.state, latest)
        store.state.rollback_unfinished, store.state.stopped = bool(store.state.published_copies), None
        functions.publish(session, store)
    for name in [name for name, tables in changes.items() if "placements" in tables]:
        _refill_placements(session, steps.within(name), store, source, store.state.models[name])


def _refitted(
    session: Session, steps: Runner, store: Store, source: Source, record: ModelRecord
) -> guards.Candidate:
    """A run whose tables `forget` has dropped."""
    why = f"Run {record.run_id} counted someone who has been forgotten, so it must be fitted again"
    if own := refitting.own_events(steps, store, source, record):
        log.info("%s.", why)
        return refitting.again(steps, store, own, record)
    made = refitting.again(steps, store, source, record)
    if move := next(guards.collapses(steps, store, [made], session.current_guards(store)), None):
        raise SqlrecError(
            f"{why}, and on today's events what is served would collapse ({move}). Nothing was changed. "
            "Correct the input, and run this again."
        )
    log.warning("%s. It has its own settings, but learns from the events as they now stand.", why)
    return made


def _refill_placements(
    session: Session, steps: Runner, store: Store, source: Source, record: ModelRecord
) -> None:
    """Lists for items are made from a run's views, so this waits until the run is served."""
    model, find, tables = record.model(), store.engine.published, store.tables_of(record)
    encoding = replace(record.encoding(model, find), shape=measure(steps, source)[1])
    batch = UserBatch.of_events(steps, encoding, tables["users"], source.events, None)
    try:
        page = Page(source, encoding, record.rules, record.n)
        filled = refilled_placements(steps, page, model, record.fitted(find), batch, tables)
    except SqlrecError as error:
        # A column that a filter reads may have gone since, and that must not stop a rollback.
        log.warning("The placements' lists close up, but are not filled. %s", error)
        return
    with steps.step("publish"), results.publishing(store):
        save_model(store, record, {"placements": filled}, keep=True)
        functions.publish(session, store)


def _available_now(steps: Runner, store: Store, source: Source, record: ModelRecord) -> dict[str, Relation]:
    """The tables of a run that today's catalogue changes, by role. Popular items fill the gaps in its lists."""
    engine, names = store.engine, kept.where(store.state, record)
    tables = {role: engine.published(name) for role, name in names.items()}
    encoding = replace(record, tables=names).encoding(record.model(), engine.published)
    encoding, changes = replace(encoding, shape=measure(steps, source)[1]), {}
    if catalog := without_items(steps, source, record.rules.exclude_items).catalog:
        encoding = encoding.with_catalog(steps, catalog)
        changes["items"] = encoding.items
    batch = UserBatch.of_events(steps, encoding, tables["users"], source.events, None)
    top_k = eligibility(steps, source, batch, record.rules, record.n)
    if top_k.allowed:
        changes["allowed"] = top_k.allowed
    listable = steps.view("listable", "rollback/listable", items=encoding.items, allowed=top_k.allowed)
    for role, table in tables.items():
        columns, lists = list(engine.columns(table)), {"lists": table, "listable": listable}
        # Similar items meet `allowed` when they are read.
        is_list = (
            {"item_key", "rank"} <= set(columns) and "similar_key" not in columns and role != "explained"
        )
        if is_list and not role.startswith(FITTED) and steps.rows("rollback/unavailable", **lists).values:
            owners = [Sql(column) for column in columns if column in OWNERS]
            changes[role] = steps.table(
                role, "rollback/still_listable", columns=columns, owners=owners, **lists
            )
    if {"ranked", "fills"} & set(changes):
        changes["fills"] = fill(steps, changes.get("ranked", tables["ranked"]), batch, top_k)
    return changes


def _publish_again(session: Session, store: Store) -> None:
    try:
        lost = snapshot.refresh_copies(session)
    except SqlrecError as error:
        raise SqlrecError(
            f"The database is rolled back, but a published copy is not. {error} Then run `rollback` again."
        ) from error
    for place in lost:
        log.warning(
            "The copy that was published at %s is not there. If it was moved, publish over it.", place
        )
    store.refresh()
    with store.publishing():
        store.state.rollback_unfinished = False


def _listed(run_ids: list[int]) -> str:
    return ", ".join(map(str, run_ids))
