"""Search longer for the settings of `auto`, keep the winner, and build with it."""

import logging
from dataclasses import asdict, replace
from typing import Any

import tomlkit

from sqlrec.commands.builds import building, memory, planning
from sqlrec.commands.locating import locate, open_source
from sqlrec.commands.session import Session
from sqlrec.config import Rules
from sqlrec.errors import SqlrecError
from sqlrec.execution.runner import running
from sqlrec.files import writing
from sqlrec.models.auto import Auto
from sqlrec.models.auto.choosing import RANGES, Outcome, choose, variations
from sqlrec.models.auto.settings import AutoSettings
from sqlrec.models.auto.survey import survey
from sqlrec.models.auto.validation import obstacle
from sqlrec.pipeline.interactions import prepare
from sqlrec.rows import Rows
from sqlrec.storage.store import Store

log = logging.getLogger("sqlrec")

DEFAULT_TRIALS = 10
MOST_TRIALS = 1_000


def tune(session: Session, name: str, trials: int, seed: int, write: bool) -> Rows:
    """One row for each trial, from the best."""
    if not 1 <= trials <= MOST_TRIALS:
        raise SqlrecError(f"--trials must be from 1 to {MOST_TRIALS:,}, not {trials}.")
    store = session.store()
    model, record = planning.configure(session, store, name), store.state.models.get(name)
    if not isinstance(model, Auto):
        raise SqlrecError(
            f"tune is for auto. Compare the settings of {name} with `sqlrec evaluate --set KEY=A,B`."
        )
    if record and record.overrides.get("weights"):
        raise SqlrecError(
            f"{name} was built with --set weights. Free them with `build --set boosts={{}}` first."
        )
    if model.settings.weights and not write:
        raise SqlrecError(
            f"sqlrec.toml fixes the weights of {name}. Remove them, or replace them with --write."
        )
    if write and not session.config_path:
        raise SqlrecError("--write needs a settings file, and the settings were given as a dict.")
    if write and not session.config.found:
        _check_no_file_is_missing(session, store)
    outcome, choice = _search(session, model, trials, seed)
    log.info("%s chose %s", name, outcome)
    request = planning.Request([name])
    if write:
        _write(session, name, outcome.best.settings)
    else:
        if not record:
            building.build(session, request)
        store = session.store()
        with store.publishing():
            store.state.models[name].notes["choice"] = choice
    building.build(session, request)
    return _table(outcome)


def _search(session: Session, model: Auto, trials: int, seed: int) -> tuple[Outcome, dict[str, Any]]:
    with running(session.engine, progress=session.progress) as steps:
        store = session.store()
        source = open_source(steps, store, locate(session, store))
        memory.check(store.engine, [model], source.events)
        rules = session.current_rules(store)
        data = prepare(steps, source, model.events, rules)
        if model.settings.weights:
            # Settings that come with weights are an earlier winner's, so all are searched again.
            model = replace(model, settings=AutoSettings())
        found = survey(steps, data, model)
        tried = variations(model.settings, found.parts, trials, seed)
        if not (outcome := choose(steps.within(model.name), data, model, found, tried)):
            raise SqlrecError(
                f"There is too little to tune on: {obstacle(data, model, found)}. "
                "`sqlrec build` uses fixed settings until then."
            )
    return outcome, found.choice(outcome.best.settings, model)


def _write(session: Session, name: str, winner: AutoSettings) -> None:
    """Set the winner under [models.NAME], and keep the rest of the file as it is, comments included."""
    path = session.config_path
    assert path
    try:
        document = tomlkit.parse(path.read_text(encoding="utf-8-sig") if path.exists() else "")
        section = document.setdefault("models", tomlkit.table(is_super_table=True)).setdefault(name, {})
        for key, value in asdict(winner).items():
            section.pop(key, None)
            if value is not None:
                section[key] = value
    except OSError as error:
        raise SqlrecError(f"Cannot read {path}: {error.strerror}.") from None
    with writing(path) as draft:
        draft.write_text(tomlkit.dumps(document), encoding="utf-8")
    del session.config
    log.info("Wrote the settings of %s to %s.", name, path)


def _check_no_file_is_missing(session: Session, store: Store) -> None:
    """A new file would put an end to the rules and settings that builds remember from another."""
    configured = any(record.events or record.configured for record in store.state.models.values())
    if configured or session.current_rules(store) != Rules() or store.state.experiment:
        raise SqlrecError("The last build read a settings file that is not here. Name it with --config.")


def _table(outcome: Outcome) -> Rows:
    trials = [
        asdict(each.settings)
        | {"trial": number, "ndcg": each.ndcg, "graph_degree_power": each.settings.degree_power}
        for number, each in enumerate(outcome.attempts, 1)
    ]
    varied = [name for name in RANGES if len({each[name] for each in trials}) > 1]
    trials.sort(key=lambda each: -each["ndcg"])
    return Rows.of([{name: each[name] for name in ("trial", "ndcg", *varied)} for each in trials])
