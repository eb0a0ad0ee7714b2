"""Build models in scratch space, audit their lists, and publish everything in one transaction."""

import json
import logging
import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from sqlrec.commands import titles
from sqlrec.commands.builds import functions, guards, memory, unchanged
from sqlrec.commands.builds.listing import list_tables
from sqlrec.commands.builds.planning import Request, plan, what_is_served
from sqlrec.commands.live import posted
from sqlrec.commands.live.stamps import checksum
from sqlrec.commands.load.unload import count_loads
from sqlrec.commands.locating import locate, open_source
from sqlrec.commands.session import Session
from sqlrec.config import Rules
from sqlrec.engines.duckdb.plans import EVENTS_THAT_NEED_NUMBA, start_numba
from sqlrec.errors import SqlrecError
from sqlrec.execution.runner import Runner, running
from sqlrec.execution.steps import Steps
from sqlrec.execution.timing import timed
from sqlrec.models import kind_of
from sqlrec.models.shared.hybrids import fit_once
from sqlrec.pipeline.audits import audit
from sqlrec.pipeline.baskets import bought_together
from sqlrec.pipeline.interactions import Data, prepare
from sqlrec.pipeline.lists import with_fallback
from sqlrec.pipeline.model import Fitted, Model
from sqlrec.pipeline.placements import Page
from sqlrec.pipeline.roles import report_types
from sqlrec.pipeline.source import Source
from sqlrec.relations import Relation
from sqlrec.rows import Rows
from sqlrec.storage import experiments, kept, results
from sqlrec.storage.models import data_version, report_lapsed, save_model
from sqlrec.storage.record import FITTED, ModelRecord
from sqlrec.storage.store import Store

log = logging.getLogger("sqlrec")

#: A model that is built but not yet published: its record, its tables by role, and its row of `runs`.
Finished = tuple[ModelRecord, dict[str, Relation], dict[str, Any]]


def build(session: Session, request: Request) -> Rows:
    """Build what `request` asks for, and return the new rows of `runs`."""
    with running(session.engine, progress=session.progress, sql_only=request.sql_only) as steps:
        posted.absorb(session)
        posted.say_what_is_stranded(session)
        store = session.store()
        records = plan(session, store, request)
        for record in records:
            report_lapsed(store, record.name, record.overrides)
        results.check_names_are_free(store)
        location, rules = locate(session, store, request.columns), session.current_rules(store)
        source = open_source(steps, store, location)
        if titled := titles.from_source(steps, store, location):
            source = source.with_catalog(titled, store.engine.columns(titled))
        memory.check(store.engine, [record.model() for record in records], source.events)
        prepared: dict[str, Data] = {}

        def finish(record: ModelRecord, run_id: int) -> Finished:
            started, new = time.perf_counter(), replace(record, run_id=run_id)
            # The user's own tables have no checksum.
            if not location and (
                found := unchanged.copied(steps, store, source, rules, record, request.sql_only)
            ):
                tables, last = found
                return new, tables, last | _this_run(new, started) | {"changed_share": 0.0}
            if (
                (events := store.events())
                and not request.sql_only
                and steps.count(events) > EVENTS_THAT_NEED_NUMBA
            ):
                start_numba()
            new, tables, run = build_one(steps, store, source, rules, new, prepared)
            fingerprint = (
                None
                if location
                else unchanged.fingerprint(store, source, rules, new, tables, request.sql_only)
            )
            return replace(new, fingerprint=fingerprint), tables, run

        finished = [finish(record, run_id) for run_id, record in enumerate(records, store.state.last_run + 1)]
        runs = [run for _, _, run in finished]
        limits = session.current_guards(store)
        with timed("guards"):
            guards.check(steps, store, [each[:2] for each in finished], limits, request.accept)
        latest = experiments.latest_moment(store, [tables["facts"] for _, tables, _ in finished])
        with steps.step("publish"), store.engine.writing_keys(), results.publishing(store):
            with timed("publish / tables"):
                save_runs(store, finished, limits.keep_runs, request.drop)
            state = store.state
            if titled:
                store.put_step("items", titled)
                state.titles_from_events = True
            state.source, state.rules, state.guards = location, rules, limits
            state.default_model, state.experiment = what_is_served(
                session, store, request, list(state.models)
            )
            experiments.note_period(state, latest)
            with timed("publish / functions"):
                functions.publish(session, store)
    if request.drop:
        log.info("Dropped %s.", ", ".join(request.drop))
    return Rows.of(runs)


def save_runs(store: Store, finished: list[Finished], keep_runs: int, drop: Sequence[str] = ()) -> None:
    """Serve new runs, and keep those that they replace. Call it inside `results.publishing`."""
    state = store.state
    load_count = count_loads(store, state.last_load)
    with kept.keeping(store, [record.name for record, _, _ in finished], keep_runs):
        for record, tables, run in finished:
            save_model(store, replace(record, last_load=state.last_load, load_count=load_count), tables)
            store.append("runs", store.engine.render("results/run", run=run))
            state.last_run, state.stopped, state.rollback_unfinished = record.run_id, None, False
        for name in drop:
            state.models.pop(name, None)


def build_one(
    runner: Runner, store: Store, source: Source, rules: Rules, record: ModelRecord, prepared: dict[str, Data]
) -> Finished:
    started, rules = time.perf_counter(), record.under(rules)
    steps = runner.within(record.name)
    model = replace(record.model().under(rules), previous=record.notes)
    runner.planner.used.clear()
    if (key := repr(model.events)) not in prepared:
        prepared[key] = prepare(runner, source, model.events, rules)
        _report_facts(runner, prepared[key])
    data = prepared[key]
    fitted, tables = model_tables(steps, model, data, rules, record.n)
    audit(steps, tables, data.everyone, rules)
    record = replace(
        record,
        rules=rules,
        shape=data.encoding.shape,
        notes=fitted.notes,
        events_version=data_version(store),
        checksum=checksum(store),
        fingerprint=None,
        counts_forgotten=False,
    )
    previous = store.state.models.get(record.name)
    counts = steps.rows(
        "results/run_counts",
        tables=tables,
        previous=previous and store.tables_of(previous),
    ).first
    run = {
        **_this_run(record, started),
        "events": data.event_count,
        **counts,
        "plan": "compiled" if "compiled" in runner.planner.used else "sql",
        "settings": json.dumps(model.describe(fitted) | {"n": record.n, "repeats": rules.repeats}),
    }
    return record, tables, run


def _this_run(record: ModelRecord, started: float) -> dict[str, Any]:
    return {
        "run_id": record.run_id,
        "model": record.name,
        "kind": kind_of(record.name, record.configured),
        "built_at": datetime.now(UTC).replace(tzinfo=None, microsecond=0),
        "seconds": round(time.perf_counter() - started, 3),
    }


def _report_facts(steps: Steps, data: Data) -> None:
    report_types(steps, data.encoding.types, data.encoding.settings)
    if data.encoding.unrated:
        code = steps.read(data.encoding.unrated).value
        log.info("A rating of %g means that the item was not rated (unrated).", code)
    if not steps.read(data.population).value:
        raise SqlrecError(
            "No event is left to learn from after returns, cancellations and the event settings. "
            "Check [events] and [rules] in sqlrec.toml, and --set."
        )
    if data.encoding.shape.rating:
        facts = steps.read(data.encoding.facts).first
        if facts["like_threshold"] is not None:
            log.info("A rating below %g is a dislike (like_threshold).", facts["like_threshold"])
    if not data.encoding.shape.user:
        log.info(
            "The events have no users, so baskets are counted. Ask with `recommend --item` or `similar`."
        )


def model_tables(
    steps: Steps, model: Model, data: Data, rules: Rules, n: int
) -> tuple[Fitted, dict[str, Relation]]:
    """Every step from interactions to lists. Returns the fit, and all the tables to keep, by role."""
    fitted = fit_once(steps, model, data)
    tables = {
        "users": data.everyone.users,
        "items": data.items,
        "facts": data.encoding.facts,
        "population": data.population,
        "interactions": steps.columns("counted", data.interactions, user_key="user_key", item_key="item_key"),
        "similar": model.similar_items(steps, fitted, data),
    }
    tables |= data.encoding.meanings()
    tables |= {FITTED + name: relation for name, relation in fitted.tables.items()}
    tables |= bought_together(steps, data)
    batch = with_fallback(steps, model, fitted, data, data.everyone)
    if batch.encoding.fallback:
        tables["fallback"] = batch.encoding.fallback
    page = Page(data.source, batch.encoding, rules, n)
    return fitted, tables | list_tables(steps, page, model, fitted, batch, tables)
