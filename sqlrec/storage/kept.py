"""Earlier builds, kept for `rollback`. A kept run's record is as it was, and its tables lie under other names."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from sqlrec.storage.models import table_name
from sqlrec.storage.record import ModelRecord
from sqlrec.storage.state import Build, State
from sqlrec.storage.store import Store


def served(state: State) -> Build:
    runs = {name: record.run_id for name, record in state.models.items()}
    return Build(runs, state.default_model, state.experiment, state.rules)


def is_rolled_back(state: State) -> bool:
    return any(build.last_run > served(state).last_run for build in state.kept_builds)


def where(state: State, record: ModelRecord) -> dict[str, str]:
    """The name that each of a run's tables has now, by role. Views are left out: they are made again."""
    tables = {role: name for role, name in record.tables.items() if name not in record.views}
    if served(state).runs.get(record.name) == record.run_id:
        return tables
    return {role: _kept_name(record, name) for role, name in tables.items()}


def every_run(state: State) -> dict[int, ModelRecord]:
    return {record.run_id: record for record in (*state.kept_runs, *state.models.values())}


@contextmanager
def keeping(store: Store, replaced: list[str], most: int) -> Iterator[None]:
    """The block saves new runs of the `replaced` models, or drops some. At `most` so many builds are kept."""
    state, before = store.state, served(store.state)
    # A build that was rolled back must not be what the next rollback returns to.
    builds = [build for build in state.kept_builds if build.last_run < before.last_run] + [before]
    for name in replaced if most else ():
        if name in state.models:
            _set_aside(store, name)
    yield
    state.last_built_load = state.last_load if replaced else state.last_built_load
    builds = [_only(build, set(state.models)) for build in builds]
    usable = {
        build.last_run: build for build in builds if build.is_whole and build.runs != served(state).runs
    }
    state.kept_builds = list(usable.values())[-most:] if most else []
    wanted = {run_id for build in state.kept_builds for run_id in build.runs.values()}
    for record in [record for record in state.kept_runs if record.run_id not in wanted]:
        _drop_tables(store, record)
        state.kept_runs.remove(record)


def note_forgetting(store: Store) -> None:
    """Every run so far may count whoever is being forgotten. Of a kept one, only its settings stay."""
    state = store.state
    for record in state.kept_runs:
        _drop_tables(store, record)
    state.kept_runs = [_without_tables(record) for record in state.kept_runs]
    state.models = {
        name: replace(record, counts_forgotten=True, fingerprint=None)
        for name, record in state.models.items()
    }


def restore(store: Store, build: Build) -> None:
    """Serve a kept build, and keep the one that it replaces. Call it inside `results.publishing`."""
    state, before, records = store.state, served(store.state), every_run(store.state)
    for name, run_id in before.runs.items():
        if build.runs.get(name) != run_id:
            _set_aside(store, name)
    for record in [record for record in state.kept_runs if record.run_id in build.runs.values()]:
        for name in _stored(record):
            store.move(_kept_name(record, name), name)
            store.drop(_kept_name(record, name))
        for name, select in record.views.items():
            store.put_stored_view(name, select)
        state.kept_runs.remove(record)
    state.models = {name: records[run_id] for name, run_id in build.runs.items()}
    state.default_model, state.experiment, state.rules = build.default_model, build.experiment, build.rules
    others = [each for each in state.kept_builds if each != build]
    state.kept_builds = sorted([*others, before], key=lambda each: each.last_run)


def _set_aside(store: Store, model: str) -> None:
    record = store.state.models[model]
    if record.counts_forgotten:
        record = _without_tables(record)
    for name in _stored(record):
        store.move(name, _kept_name(record, name))
    store.state.kept_runs.append(record)


def _drop_tables(store: Store, record: ModelRecord) -> None:
    for name in set(where(store.state, record).values()):
        store.drop(name)


def _without_tables(record: ModelRecord) -> ModelRecord:
    return replace(record, tables={}, views={}, counts_forgotten=True, fingerprint=None)


def _stored(record: ModelRecord) -> list[str]:
    return sorted(set(record.tables.values()) - set(record.views))


def _kept_name(record: ModelRecord, name: str) -> str:
    return table_name("kept", f"{record.run_id}_{name.removeprefix('sqlrec_')}")


def _only(build: Build, models: set[str]) -> Build:
    return replace(build, runs={name: run_id for name, run_id in build.runs.items() if name in models})
