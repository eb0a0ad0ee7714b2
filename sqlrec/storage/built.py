"""A model as a database holds it: its record in the state, and its tables."""

import hashlib
import logging
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from sqlrec.config import Config, Rules
from sqlrec.dialects import Sql
from sqlrec.errors import SqlrecError
from sqlrec.ingest.ids import stored_id
from sqlrec.models import kind_of, make_model
from sqlrec.models.base import Fitted, Model
from sqlrec.session import Session
from sqlrec.stages.interactions import Coding
from sqlrec.stages.source import Shape
from sqlrec.steps.base import Derived, slug
from sqlrec.storage.store import FORMAT_VERSION, Store

log = logging.getLogger("sqlrec")

# PostgreSQL cuts names at 63 bytes.
LONGEST_NAME = 60
# Tables with this in front are the model's own `Fitted.tables`.
FITTED = "fit_"


@dataclass(frozen=True)
class Built:
    name: str
    #: The settings from --set, and the [events] and [models.*] of sqlrec.toml when it was built.
    overrides: dict[str, Any] = field(default_factory=dict)
    events: dict[str, Any] = field(default_factory=dict)
    configured: dict[str, dict[str, Any]] = field(default_factory=dict)
    n: int = 10
    #: What --repeats said, if anything.
    repeats: bool | None = None
    #: The business rules that its stored lists obey.
    rules: dict[str, Any] = field(default_factory=dict)
    shape: dict[str, bool] = field(default_factory=dict)
    #: The name of each of its tables in the database, by role. Two roles may share one.
    tables: dict[str, str] = field(default_factory=dict)
    #: The SELECT of those that are views, by name.
    views: dict[str, str] = field(default_factory=dict)
    notes: dict[str, Any] = field(default_factory=dict)
    events_version: int = 0
    run_id: int = 0

    def model(self) -> Model:
        model = make_model(self.name, self.configured, self.events, self.overrides)
        model.n = self.n
        return model

    def written(self) -> dict[str, Any]:
        """What sqlrec.toml says of this model's settings."""
        written = self.events | self.configured.get(self.name, {})
        return {key.replace("-", "_"): value for key, value in written.items()}

    def refreshed(self, config: Config) -> "Built":
        """With the settings file as it is now. What has been edited there since replaces an older --set."""
        # A model that has left the file keeps its definition, until it is dropped.
        gone = (
            self.name not in config.models
            and kind_of(self.name, self.configured | config.models) != self.name
        )
        now = replace(
            self, events=config.events, configured=(self.configured if gone else {}) | config.models
        )
        edited = {key for key, value in now.written().items() if value != self.written().get(key)}
        return replace(
            now, overrides={key: value for key, value in self.overrides.items() if key not in edited}
        )

    def fitted(self, find: Callable[[str], Sql]) -> Fitted:
        own = {
            role.removeprefix(FITTED): find(name)
            for role, name in self.tables.items()
            if role.startswith(FITTED)
        }
        return Fitted(own, self.notes)

    def coding(self, model: Model, find: Callable[[str], Sql]) -> Coding:
        items, facts = find(self.tables["items"]), find(self.tables["facts"])
        return Coding(model.events, Shape(**self.shape), items, facts, tuple(self.rules["exclude_users"]))

    def under(self, rules: Rules) -> Rules:
        """`rules`, with what --repeats said for this model."""
        if self.repeats is None:
            return rules
        return replace(rules, repeats=self.repeats, repeat_after_days=None)

    def save(self, store: Store, tables: Mapping[str, Sql], keep: bool = False) -> None:
        """Publish this record and scratch `tables`, by role. With `keep`, the record's other tables stay."""
        engine, names = store.engine, dict(self.tables if keep else {})
        stored: dict[Sql, str] = {}
        views = dict(self.views if keep else {})

        def put(role: str, relation: Sql) -> str:
            if relation not in stored:
                name = stored[relation] = table_name(self.name, role)
                if isinstance(relation, Derived):
                    reads = {part: put(f"of_{role}_{part}", table) for part, table in relation.reads.items()}
                    views[name] = relation.over(
                        **{part: engine.published_in_view(table) for part, table in reads.items()}
                    )
                    store.put_view(name, views[name])
                else:
                    store.put_table(name, engine.all_rows(Sql(f"{relation} as finished")))
            names[role] = stored[relation]
            return names[role]

        for role, relation in tables.items():
            put(role, relation)
        store.state["format_version"] = FORMAT_VERSION
        store.state.setdefault("models", {})[self.name] = asdict(replace(self, tables=names, views=views))


def table_name(model: str, role: str) -> str:
    name = f"sqlrec_{slug(model)}__{slug(role)}"
    if len(name) <= LONGEST_NAME:
        return name
    return f"{name[: LONGEST_NAME - 9]}_{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def built_models(store: Store) -> dict[str, Built]:
    return {name: Built(**record) for name, record in store.state.get("models", {}).items()}


def find_built(store: Store, name: str | None = None) -> Built:
    """The model of that name, or the default one."""
    models = built_models(store)
    if not models:
        raise SqlrecError(f"{store.engine.label} has no model yet. Run `sqlrec build`.")
    name = name or store.state["default_model"]
    if name not in models:
        raise SqlrecError(
            f'The model "{name}" is not built. Run `sqlrec build --model {name}`, or use: {", ".join(models)}.'
        )
    return models[name]


def report_lapsed(store: Store, name: str, overrides: Mapping[str, Any]) -> None:
    """Say which of a model's stored --set values are not among `overrides`."""
    stored = built_models(store).get(name, Built(name)).overrides
    if lapsed := [f"{key}={value}" for key, value in stored.items() if key not in overrides]:
        log.warning("This leaves out what %s was built with: --set %s.", name, " --set ".join(lapsed))


def data_version(store: Store) -> int:
    """A number that rises whenever a load changes the events or the follows."""
    return int(store.state.get("events_version", 0) + store.state.get("follows_version", 0))


def current_events(session: Session, store: Store) -> dict[str, Any]:
    """[events] in sqlrec.toml. Without that file, as the default model was built."""
    if session.config.found or not built_models(store):
        return session.config.events
    return find_built(store).events


def current_rules(session: Session, store: Store) -> Rules:
    """The rules in sqlrec.toml. Without that file, those of the last build, so that none lapses by accident."""
    rules = session.config.rules if session.config.found else Rules(**store.state.get("rules", {}))
    return replace(
        rules, exclude_users=[stored_id(store.state, "user", user) for user in rules.exclude_users]
    )
