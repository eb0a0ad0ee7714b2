"""What a database remembers between commands. `sqlrec_state` has a row of JSON for each field."""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import msgspec

from sqlrec.config import Experiment, Guards, Rules
from sqlrec.pipeline.forgotten import Forgotten
from sqlrec.pipeline.source import Location
from sqlrec.storage.record import ModelRecord

# docs/architecture.md says how the formats differ.
FORMAT_VERSION = 3
ID_LENGTH = 8
# The names that formats 1 and 2 gave to two of the models' tables.
_OLD_ROLES = {"chart": "popular_items", "holdings": "user_item_weights"}


@dataclass(frozen=True)
class Build:
    """All that was served at one time."""

    #: The run of each model.
    runs: dict[str, int]
    default_model: str | None
    experiment: Experiment | None
    rules: Rules

    @property
    def last_run(self) -> int:
        return max(self.runs.values(), default=0)

    @property
    def is_whole(self) -> bool:
        """False once a model that it served has been dropped."""
        return {self.default_model, *(self.experiment.arms if self.experiment else ())} <= set(self.runs)


@dataclass(frozen=True)
class Moment:
    """A point in the events: a time in seconds or, where they have none, the last load."""

    time: float | None
    load_id: int


@dataclass(frozen=True)
class ExperimentPeriod:
    experiment: Experiment
    start: Moment
    end: Moment | None = None


@dataclass
class State:
    format_version: int = FORMAT_VERSION

    # Builds
    models: dict[str, ModelRecord] = field(default_factory=dict)
    default_model: str | None = None
    experiment: Experiment | None = None
    #: The business rules of the last build.
    rules: Rules = field(default_factory=Rules)
    #: The user's own tables that it read.
    source: Location = field(default_factory=dict)
    last_run: int = 0
    last_evaluation: int = 0
    #: Where `build --publish` has put copies, for `forget`.
    published_copies: list[str] = field(default_factory=list)
    #: The database's folder when each of those was published.
    published_from: dict[str, str] = field(default_factory=dict)
    #: In a published copy, the length of each model's lists.
    list_lengths: dict[str, int] = field(default_factory=dict)

    # Operations
    guards: Guards = field(default_factory=Guards)
    #: What had moved when the guards last stopped a command. None once new lists have gone live.
    stopped: str | None = None
    #: The last load that a build has learned from, and the last run before such a load was taken back.
    last_built_load: int = 0
    unloaded_after_run: int = 0
    #: What `rollback` can serve, oldest first, and those of their runs that are not served now.
    kept_builds: list[Build] = field(default_factory=list)
    kept_runs: list[ModelRecord] = field(default_factory=list)
    #: True from a rollback until the published copies have followed it.
    rollback_unfinished: bool = False
    #: The latest experiment, also after it has ended.
    experiment_period: ExperimentPeriod | None = None

    # Loads
    last_load: int = 0
    #: Each rises whenever that table changes.
    events_version: int = 0
    items_version: int = 0
    follows_version: int = 0
    tags_version: int = 0
    users_version: int = 0
    #: Whether the column `title` of `items` holds what order lines call each item.
    titles_from_events: bool = False
    #: The roles whose ids came from frames as whole numbers, and go back to frames as such.
    integer_ids: list[str] = field(default_factory=list)
    #: Whether each accent in a loaded id is one character with its letter. Older formats kept ids as they came.
    composed_ids: bool = False
    #: The roles whose ids lose a final `.0`.
    whole_number_ids: list[str] = field(default_factory=list)
    #: The options that earlier files were read with, by a hash of their header.
    read_options: dict[str, dict[str, Any]] = field(default_factory=dict)
    #: The headers that stored events came from.
    event_headers: list[dict[str, str]] = field(default_factory=list)
    #: The type that the ids of each role had in PostgreSQL. Here they are text.
    id_types: dict[str, str] = field(default_factory=dict)

    # Serving
    #: Tells this database, with its copies and backups, from another that gets its file's name.
    database_id: str = ""
    #: The last position that has been taken in, by the name of the servers' journal.
    journal_positions: dict[str, int] = field(default_factory=dict)
    #: Each load of posted events that came with no time, and the last load before they came.
    untimed_loads: list[tuple[int, int]] = field(default_factory=list)

    # Forgetting
    #: Whether a load or an unload has taken rows with user ids out of a table. Their bytes may remain.
    has_deleted_rows: bool = False
    forgotten: Forgotten | None = None
    #: True from the moment that rows are erased until no file of sqlrec's holds their bytes.
    forget_unfinished: bool = False

    @classmethod
    def from_rows(cls, rows: Mapping[str, str]) -> "State":
        state = msgspec.convert({name: json.loads(value) for name, value in rows.items()}, cls)
        if rows and not state.database_id:
            # An older format has none, and a server only reads. The next write stores this one.
            state.database_id = hashlib.sha256(repr(sorted(rows.items())).encode()).hexdigest()[:ID_LENGTH]
        if state.format_version < 3:
            state.has_deleted_rows = state.events_version > 1
            for record in state.models.values():
                _rename_roles(record.tables)
        return state

    @property
    def counts_forgotten(self) -> bool:
        """Whether the totals of a served model may count someone who has been forgotten."""
        return any(record.counts_forgotten for record in self.models.values())

    def as_rows(self) -> dict[str, str]:
        """The version, and every field that is not at its default."""
        # The hook is for `Sql`, which is a kind of str.
        values = msgspec.to_builtins(self, enc_hook=str)
        usual = msgspec.to_builtins(State(format_version=0))
        return {name: json.dumps(value) for name, value in values.items() if value != usual[name]}


def _rename_roles(tables: dict[str, str]) -> None:
    for role in list(tables):
        if old := re.fullmatch(r"(fit_|fit_.*__)(chart|holdings)", role):
            tables[old[1] + _OLD_ROLES[old[2]]] = tables.pop(role)
