"""Models by name. Each is one module here, which names its class `MODEL`."""

import re
from collections.abc import Mapping
from dataclasses import asdict, replace
from importlib import import_module
from typing import TYPE_CHECKING, Any

from sqlrec import settings
from sqlrec.config import EventSettings
from sqlrec.errors import SqlrecError, unknown
from sqlrec.models.own import installed

if TYPE_CHECKING:
    from sqlrec.pipeline.model import Model

DEFAULT_MODEL = "auto"
KINDS = [
    "popular",
    "item-knn",
    "user-knn",
    "bigrams",
    "rules",
    "social",
    "content",
    "svd",
    "nmf",
    "ensemble",
    "switch",
    "sequence",
    "ease",
    "trending",
    "auto",
]


#: The kind of a model that is a folder of the user's own SQL.
FOLDER = "sql"


def model_class(kind: str) -> type["Model"]:
    if kind not in (*KINDS, FOLDER):
        return installed.load(kind)
    module = "own.folder" if kind == FOLDER else kind.replace("-", "_")
    found: type[Model] = import_module(f"sqlrec.models.{module}").MODEL
    return found


def kind_of(name: str, configured: Mapping[str, Mapping[str, Any]]) -> str:
    kind = str(configured.get(name, {}).get("model", name))
    if kind in (*KINDS, FOLDER) or kind in installed.names():
        return kind
    kinds = [*KINDS, *installed.names()]
    if name in configured:
        raise SqlrecError(
            f'[models.{name}] needs a line such as model = "item-knn", one of: {", ".join([*kinds, FOLDER])}.'
        )
    raise unknown("model", name, {*kinds, *configured})


def make_model(
    name: str,
    configured: Mapping[str, Mapping[str, Any]],
    events: Mapping[str, Any],
    overrides: Mapping[str, Any],
    inside: tuple[str, ...] = (),
) -> "Model":
    """A model with its settings: `overrides` over its [models.NAME] in `configured`, over `events`."""
    if name in inside:
        raise SqlrecError(f"A model cannot be a member of itself: {' > '.join((*inside, name))}.")
    kind = model_class(kind_of(name, configured))
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,39}", name):
        raise SqlrecError(
            f'"{name}" cannot name a model. Use up to 40 letters, digits, - and _, from a letter.'
        )
    section = {key: value for key, value in configured.get(name, {}).items() if key != "model"}
    values = settings.by_field_name({**events, **section, **overrides})
    own_names, event_names = settings.names(kind.Settings), settings.names(EventSettings)
    for key in values:
        if key not in own_names + event_names:
            raise unknown(f"setting of {name}", key, own_names + event_names)
    own: Any = settings.parse(kind.Settings, {key: values[key] for key in own_names if key in values}, name)
    own_events = settings.parse(
        EventSettings, {key: values[key] for key in event_names if key in values}, name
    )

    def resolve(member: str, overrides: Mapping[str, Any] | None = None) -> "Model":
        return make_model(member, configured, asdict(own_events), overrides or {}, (*inside, name))

    model = kind(name, own, replace(own_events, **kind.required_events), resolve)
    model.check()
    return model
