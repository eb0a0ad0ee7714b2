"""The models to compare: one for each name and each combination of swept settings."""

import itertools
import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, get_origin, get_type_hints

from sqlrec.commands.builds.planning import configure
from sqlrec.commands.session import Session
from sqlrec.config import EventSettings
from sqlrec.errors import SqlrecError, unknown
from sqlrec.models import DEFAULT_MODEL
from sqlrec.pipeline.model import Model
from sqlrec.pipeline.split_options import Task
from sqlrec.relations import Relation
from sqlrec.storage.models import report_lapsed
from sqlrec.storage.store import Store

MOST_VARIANTS = 500


@dataclass(frozen=True, eq=False)
class Candidate:
    model: Model
    #: What tells it from the model's other rows, such as "similarity=jaccard k=50".
    variant: str | None = None
    #: Lists from another tool, which stand in for a fit: (user_id, item_id, place).
    lists: Relation | None = None

    @property
    def label(self) -> str:
        return f"{self.model.name} {self.variant or ''}".strip()

    def record(self, metric: str, used: dict[str, Any] | None = None) -> dict[str, Any]:
        """The start of its row in `evaluations`."""
        settings = None if self.lists else json.dumps(used or self.model.describe())
        return {"model": self.model.name, "variant": self.variant, "metric": metric, "settings": settings}


def choose(
    session: Session,
    store: Store,
    names: Sequence[str],
    settings: Mapping[str, Any],
    task: Task,
    baseline: str | None,
) -> list[Candidate]:
    """Each setting goes to the models that have it."""
    names = list(dict.fromkeys(names)) or _usual(session, store, bool(settings), task)
    hints = {
        name: get_type_hints(EventSettings) | get_type_hints(configure(session, store, name).Settings)
        for name in names
    }
    known = {key for own in hints.values() for key in own}
    for key in settings:
        if key not in known:
            raise unknown(f"setting of {' or '.join(names)}", key, known)
    found = []
    for name in names:
        choices = {
            key: _values(key, value, hints[name][key])
            for key, value in settings.items()
            if key in hints[name]
        }
        if choices:
            report_lapsed(store, name, choices)
        if (count := math.prod(map(len, choices.values()))) > MOST_VARIANTS:
            raise SqlrecError(
                f"That is {count:,} variants of {name}. Sweep at most {MOST_VARIANTS} in one run."
            )
        for values in itertools.product(*choices.values()):
            overrides = dict(zip(choices, values, strict=True))
            # A baseline has a plain row too, so all the settings are needed to tell them apart.
            shown = [key for key in choices if len(choices[key]) > 1 or name in ("popular", baseline)]
            variant = " ".join(f"{key}={overrides[key]}" for key in shown)
            found.append(Candidate(configure(session, store, name, overrides), variant or None))
    return found


def _usual(session: Session, store: Store, has_settings: bool, task: Task) -> list[str]:
    default = session.config.default_model or store.state.default_model or DEFAULT_MODEL
    names = [default] if has_settings else list(store.state.models) or [default]
    if task == "rating":
        return [name for name in names if configure(session, store, name).predicts] or ["item-knn"]
    return names


def _values(key: str, value: Any, hint: Any) -> list[Any]:
    if get_origin(hint) in (list, dict):
        return [value]
    if isinstance(value, str):
        value = [part.strip() for part in value.split(",")]
    values = value if isinstance(value, list) else [value]
    if not values:
        raise SqlrecError(f"{key} has no value to try. Give it at least one.")
    return [each for position, each in enumerate(values) if each not in values[:position]]
