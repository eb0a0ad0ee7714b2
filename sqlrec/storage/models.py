"""Save a built model's tables, and find them again."""

import hashlib
import logging
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sqlrec.errors import SqlrecError
from sqlrec.execution.derived import derivation_of
from sqlrec.execution.steps import slug
from sqlrec.relations import Relation
from sqlrec.storage.record import ModelRecord
from sqlrec.storage.store import Store

log = logging.getLogger("sqlrec")

# PostgreSQL cuts names at 63 bytes.
LONGEST_NAME = 60


def save_model(store: Store, record: ModelRecord, tables: Mapping[str, Relation], keep: bool = False) -> None:
    """Publish `record` and scratch `tables`, by role. With `keep`, the record's other tables stay."""
    engine, names = store.engine, dict(record.tables if keep else {})
    stored: dict[Relation, str] = {}
    views = dict(record.views if keep else {})

    def put(role: str, relation: Relation) -> str:
        if relation not in stored:
            name = stored[relation] = table_name(record.name, role)
            if derivation := derivation_of(relation):
                published = {
                    part: engine.published_in_view(put(f"of_{role}_{part}", table))
                    for part, table in derivation.tables.items()
                }
                views[name] = replace(derivation, tables=published).select()
                store.put_stored_view(name, views[name])
            else:
                store.put_step(name, relation)
        names[role] = stored[relation]
        return names[role]

    for role, relation in tables.items():
        put(role, relation)
    # With some tables replaced, they are no longer what a build would make.
    fingerprint = None if keep else record.fingerprint
    store.state.models[record.name] = replace(record, tables=names, views=views, fingerprint=fingerprint)


def table_name(model: str, role: str) -> str:
    name = f"sqlrec_{slug(model)}__{slug(role)}"
    if len(name) <= LONGEST_NAME:
        return name
    return f"{name[: LONGEST_NAME - 9]}_{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def find_built(store: Store, name: str | None = None) -> ModelRecord:
    """The model of that name, or the default one."""
    models = store.state.models
    if not models:
        raise SqlrecError(f"{store.engine.label} has no model yet. Run `sqlrec build`.")
    name = name or store.state.default_model or ""
    if name not in models:
        raise SqlrecError(
            f'The model "{name}" is not built. Run `sqlrec build --model {name}`, or use: {", ".join(models)}.'
        )
    return models[name]


def report_lapsed(store: Store, name: str, overrides: Mapping[str, Any]) -> None:
    """Say which of a model's stored --set values are not among `overrides`."""
    stored = store.state.models.get(name, ModelRecord(name)).overrides
    if lapsed := [f"{key}={value}" for key, value in stored.items() if key not in overrides]:
        log.warning("This leaves out what %s was built with: --set %s.", name, " --set ".join(lapsed))


def data_version(store: Store) -> int:
    """A number that rises whenever a load changes the events or the follows."""
    return store.state.events_version + store.state.follows_version
