"""What a database remembers about one built model."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from sqlrec.config import Config, Rules
from sqlrec.models import kind_of, make_model
from sqlrec.pipeline.encoding import Encoding
from sqlrec.pipeline.model import Fitted, Model
from sqlrec.pipeline.source import Shape
from sqlrec.relations import Relation
from sqlrec.settings import by_field_name

# Tables with this in front are the model's own `Fitted.tables`.
FITTED = "fit_"


@dataclass(frozen=True)
class ModelRecord:
    name: str
    #: The settings from --set, and the [events] and [models.*] of sqlrec.toml when it was built.
    overrides: dict[str, Any] = field(default_factory=dict)
    events: dict[str, Any] = field(default_factory=dict)
    configured: dict[str, dict[str, Any]] = field(default_factory=dict)
    n: int = 10
    #: What --repeats said, if anything.
    repeats: bool | None = None
    #: The business rules that its stored lists obey.
    rules: Rules = field(default_factory=Rules)
    shape: Shape = field(default_factory=Shape)
    #: The name of each of its tables in the database, by role. Two roles may share one.
    tables: dict[str, str] = field(default_factory=dict)
    #: The SELECT of those that are views, by name.
    views: dict[str, str] = field(default_factory=dict)
    notes: dict[str, Any] = field(default_factory=dict)
    events_version: int = 0
    run_id: int = 0
    #: Of the loaded events and follows that its stored lists were made from.
    checksum: str | None = None
    #: Of everything that its tables were made from, where that can be known.
    fingerprint: str | None = None
    #: The last load before it, and how many loads of events there were. Older formats' events become load 1.
    last_load: int = 1
    load_count: int = 1
    #: Whether its totals may count someone who has since been forgotten. Such a run is kept without its tables.
    counts_forgotten: bool = False

    def model(self) -> Model:
        return replace(make_model(self.name, self.configured, self.events, self.overrides), n=self.n)

    def written(self) -> dict[str, Any]:
        """What sqlrec.toml says of this model's settings."""
        return by_field_name(self.events | self.configured.get(self.name, {}))

    def refreshed(self, config: Config) -> "ModelRecord":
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

    def fitted(self, find: Callable[[str], Relation]) -> Fitted:
        own = {
            role.removeprefix(FITTED): find(name)
            for role, name in self.tables.items()
            if role.startswith(FITTED)
        }
        return Fitted(own, self.notes)

    def encoding(self, model: Model, find: Callable[[str], Relation]) -> Encoding:
        items, facts = find(self.tables["items"]), find(self.tables["facts"])
        roles = ("types", "unrated", "crawlers", "fallback")
        optional = {role: find(self.tables[role]) for role in roles if role in self.tables}
        return Encoding(model.events, self.shape, items, facts, tuple(self.rules.exclude_users), **optional)

    def under(self, rules: Rules) -> Rules:
        """`rules`, with what --repeats said for this model."""
        return rules.with_repeats(self.repeats)
