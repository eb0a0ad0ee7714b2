"""What a build is to do: which models, with which settings, and which of them is served."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqlrec.commands.session import Session
from sqlrec.config import Experiment
from sqlrec.errors import SqlrecError
from sqlrec.execution.steps import slug
from sqlrec.ingest.options import Columns
from sqlrec.models import DEFAULT_MODEL, make_model
from sqlrec.pipeline.lists import check_length
from sqlrec.pipeline.model import Model
from sqlrec.settings import by_field_name
from sqlrec.storage.models import find_built
from sqlrec.storage.record import ModelRecord
from sqlrec.storage.store import Store


@dataclass(frozen=True)
class Request:
    """The options of `sqlrec build`. What is left out stays as the last build had it."""

    models: Sequence[str] = ()
    settings: Mapping[str, Any] | None = None
    n: int | None = None
    repeats: bool | None = None
    default: bool = False
    drop: Sequence[str] = ()
    sql_only: bool = False
    columns: Columns | None = None
    #: Go on even if the guards would stop it.
    accept: bool = False


def configure(session: Session, store: Store, name: str, overrides: Mapping[str, Any] | None = None) -> Model:
    """The model that `build --model name` would fit, knowing nothing of what earlier fits chose."""
    record = _record(session, store, name, Request(settings=overrides))
    return record.model().under(record.under(session.current_rules(store)))


def plan(session: Session, store: Store, request: Request) -> list[ModelRecord]:
    """What a request will build. Mistakes in it are found here, before any work."""
    built, config = store.state.models, session.config
    for name in request.drop:
        find_built(store, name)
        if name in request.models:
            raise SqlrecError(f"{name} is after both --model and --drop. Give one of them.")
    if request.drop and not request.models and (request.settings or request.n or request.repeats is not None):
        raise SqlrecError("With --drop, name the --model that --set, -n or --repeats is for.")
    if request.default and len(request.models) != 1:
        raise SqlrecError("--default needs exactly one --model.")
    names = list(request.models)
    if not names and not request.drop:
        names = [find_built(store).name] if built and request.settings else list(built)
    needed = [config.default_model, *(config.experiment.arms if config.experiment else ())]
    # A placement's model is built beside the default one, and not in its place.
    if not (names or request.drop or any(needed)):
        names = [DEFAULT_MODEL]
    needed += [placement.model for placement in config.rules.placements.values()]
    for name in filter(None, needed):
        if name in request.drop:
            raise SqlrecError(f"sqlrec.toml serves {name}, so it cannot be dropped. Change that first.")
        if name not in built:
            names.append(name)
    names = list(dict.fromkeys(names))
    if request.default and config.default_model not in (None, names[0]):
        raise SqlrecError(f"sqlrec.toml sets default_model to {config.default_model}. Change it there.")
    everyone = {*built, *names}
    if len({slug(name) for name in everyone}) < len(everyone):
        raise SqlrecError(
            f"Models' names must differ by more than case, - and _: {', '.join(sorted(everyone))}."
        )
    what_is_served(session, store, request, list(everyone - set(request.drop)))
    asked = request.models or names[:1]
    records = [
        _record(session, store, name, request if name in asked else replace(request, settings=None))
        for name in names
    ]
    for record in records:
        record.model()
    for name in config.models:
        make_model(name, config.models, config.events, {})
    return records


def _record(session: Session, store: Store, name: str, request: Request) -> ModelRecord:
    config, built = session.config, store.state.models
    record = built.get(name, ModelRecord(name))
    if config.found:
        record = record.refreshed(config)
    elif name not in built and built:
        default = find_built(store)
        record = replace(record, events=default.events, configured=default.configured)
    return replace(
        record,
        overrides=by_field_name(request.settings or {}) or record.overrides,
        n=check_length(record.n if request.n is None else request.n),
        repeats=record.repeats if request.repeats is None else request.repeats,
    )


def what_is_served(
    session: Session, store: Store, request: Request, models: Sequence[str]
) -> tuple[str | None, Experiment | None]:
    """The default model and the experiment, once `models` are those that are built."""
    state, config = store.state, session.config
    experiment = config.experiment if config.found else state.experiment
    chosen = request.models[0] if request.default else config.default_model or state.default_model
    served = [chosen, *(experiment.arms if experiment else ())]
    if models and (lost := [name for name in served if name and name not in models]):
        raise SqlrecError(
            f"{lost[0]} is being served. First choose another with `build --model NAME --default`."
        )
    return (chosen or models[0]) if models else None, experiment
