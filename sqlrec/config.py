"""sqlrec.toml."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from sqlrec import settings
from sqlrec.errors import SqlrecError
from sqlrec.placement import Placement, read_placement
from sqlrec.settings import setting

DEFAULT_CONFIG = Path("sqlrec.toml")
#: The `target` that makes every positive event one.
EVERY_TYPE = ["all"]

Role = Literal["browsing", "intent", "purchase", "negative", "refund", "removal", "impression"]
Hide = Literal["target", "all"]


@dataclass(frozen=True)
class EventSettings:
    """How events become interactions: under [events] for every model, or among one model's settings."""

    roles: dict[str, Role] = setting({}, "What an event type means, where its name does not say.")
    target: list[str] = setting([], "The types that lists should cause, or all. Default: purchases, if any.")
    event_weights: dict[str, float] = setting({}, "A weight for each event type. Unlisted types weigh 1.")
    event_types: list[str] = setting([], "Learn from these event types only.")
    cancels: dict[str, str] = setting(
        {}, "Each type here cancels the user's earlier events of the other type."
    )
    deletes_user: list[str] = setting([], "These types erase all that the user did before.")
    withdraws_item: list[str] = setting([], "These types take the item out of every list.")
    weighting: Literal["presence", "log", "sqrt", "count", "rating"] = setting(
        "presence", "What an interaction weighs: 1, its damped or plain count, or its rating."
    )
    like_threshold: float | None = setting(
        None, "A lower rating is a dislike. Default: the scale's midpoint."
    )
    unrated: float | None = setting(None, "The rating that stands for none. Default: from the ratings.")
    window_days: float | None = setting(None, "Learn from this many days before the latest event.", low=1e-6)
    half_life_days: float | None = setting(
        None, "A history item's weight halves in this many days.", low=1e-6
    )
    count_by: Literal["users", "baskets"] = setting("users", "What two items must share to co-occur.")
    occasions: bool = setting(False, "Also count the baskets, or else events, that each pair has.")
    max_history: int = setting(10_000, "A user with more items than this is not learned from.", low=1)


@dataclass(frozen=True)
class Rules:
    """Business rules, under [rules]. They apply to every model and every output."""

    where: str | None = setting(None, "A SQL condition on the item's columns that every listed item meets.")
    exclude_users: list[str] = setting([], "These users teach nothing and get no stored list.")
    hide: Hide = setting("target", "Which of a user's events keep an item out of their list.")
    exclude_items: list[str] = setting([], "These items teach nothing and are in no list.")
    repeats: bool = setting(False, "Allow items that the user already has.")
    repeat_after_days: float | None = setting(None, "Allow them once this many days have passed.", low=0)
    max_per_category: int | None = setting(None, "At most this many items of one category in a list.", low=1)
    category_column: str = setting("category", "The item column that max_per_category counts by.")
    boost: str | None = setting(None, "An item column, or SQL on them, that multiplies each score.")
    publish_min_users: int = setting(3, "A published copy has only similar items that so many share.", low=0)
    reasons: bool | None = setting(None, "Whether stored lists and batches have a reason. Default: by size.")
    #: Each [placements.NAME]. They are kept with the rules, since stored lists obey both.
    placements: dict[str, Placement] = field(default_factory=dict)

    def with_repeats(self, repeats: bool | None) -> "Rules":
        """What --repeats or --no-repeats says replaces both settings. None leaves them."""
        return self if repeats is None else replace(self, repeats=repeats, repeat_after_days=None)


@dataclass(frozen=True)
class Experiment:
    """An A/B test, under [experiment]."""

    name: str = setting("", "Seeds the split of users, so a new name is a new split.")
    arms: dict[str, float] = setting({}, "Each model's share of the users.")


@dataclass(frozen=True)
class ServeSettings:
    """For `sqlrec serve`, under [serve]."""

    item_columns: list[str] = setting(["title"], "The item columns that a reply holds.")
    keep_days: float = setting(
        30.0, "How long to keep what was shown, and each event_id.", low=1, high=10_000
    )


@dataclass(frozen=True)
class Guards:
    """What stops a build and what `status` warns of, under [guards]. A share of 1 turns its guard off."""

    max_user_drop: float = setting(0.25, "The fall in users with a list.", low=0, high=1)
    max_user_turnover: float = setting(
        0.9, "The share of the last build's users who are gone.", low=0, high=1
    )
    max_available_drop: float = setting(
        0.3, "The fall in items available, or in the catalogue.", low=0, high=1
    )
    max_row_drop: float = setting(0.25, "The fall in rows.", low=0, high=1)
    max_item_drop: float = setting(0.5, "The fall in items listed, or with similar items.", low=0, high=1)
    max_fallback_rise: float = setting(0.25, "The rise in the fallback's share of rows.", low=0, high=1)
    min_size: int = setting(50, "With fewer users and fewer items than this, nothing is guarded.", low=0)
    keep_runs: int = setting(3, "How many earlier builds to keep for `rollback`.", low=0, high=100)
    max_quiet_days: float = setting(3.0, "`status` warns after so many days with no new event.", low=0)
    max_stale_days: float = setting(2.0, "`status` warns after so many days with no build.", low=0)
    ignore: list[str] = setting([], "The names of rows of `status` that are never a warning.")


@dataclass(frozen=True)
class _File:
    default_model: str | None = None
    events: dict[str, Any] = field(default_factory=dict)
    rules: dict[str, Any] = field(default_factory=dict)
    placements: dict[str, dict[str, Any]] = field(default_factory=dict)
    experiment: dict[str, Any] = field(default_factory=dict)
    guards: dict[str, Any] = field(default_factory=dict)
    serve: dict[str, Any] = field(default_factory=dict)
    models: dict[str, dict[str, Any]] = field(default_factory=dict)


@dataclass(frozen=True)
class Config:
    default_model: str | None = None
    #: What [events] sets, as written.
    events: dict[str, Any] = field(default_factory=dict)
    rules: Rules = field(default_factory=Rules)
    experiment: Experiment | None = None
    guards: Guards = field(default_factory=Guards)
    serve: ServeSettings = field(default_factory=ServeSettings)
    #: Each [models.NAME] as written. Its `model` key names the kind, where NAME does not.
    models: dict[str, dict[str, Any]] = field(default_factory=dict)
    #: Whether there was a file at all.
    found: bool = False


def read_config(given: str | Path | Mapping[str, Any] | None) -> Config:
    """From a file, or from its contents."""
    if isinstance(given, Mapping):
        return _checked(given, "config", Path())
    if given is None and not DEFAULT_CONFIG.exists():
        return Config()
    path = Path(given or DEFAULT_CONFIG)
    try:
        contents = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise SqlrecError(f"Cannot read {path}: {error.strerror}. Name the file with --config.") from None
    except ValueError as error:
        raise SqlrecError(f"{path} is not valid TOML in UTF-8: {error}.") from None
    return _checked(contents, str(path), path.parent)


def _checked(contents: Mapping[str, Any], path: str, folder: Path) -> Config:
    written = settings.parse(_File, contents, path)
    settings.parse(EventSettings, written.events, f"[events] in {path}")
    if "placements" in written.rules:
        raise SqlrecError(f"In {path}, write a placement as [placements.NAME], and not under [rules].")
    placements = {name: read_placement(name, values, path) for name, values in written.placements.items()}
    return Config(
        default_model=written.default_model,
        events=written.events,
        rules=replace(settings.parse(Rules, written.rules, f"[rules] in {path}"), placements=placements),
        experiment=_experiment(written.experiment, f"[experiment] in {path}") if written.experiment else None,
        serve=settings.parse(ServeSettings, written.serve, f"[serve] in {path}"),
        guards=settings.parse(Guards, written.guards, f"[guards] in {path}"),
        models={name: _with_sql_files(section, folder) for name, section in written.models.items()},
        found=True,
    )


def _with_sql_files(section: dict[str, Any], beside: Path) -> dict[str, Any]:
    """A model of the user's own SQL has the text of its files among its settings, so that a build stores it."""
    if section.get("model") != "sql" or not isinstance(folder := section.get("folder"), str):
        return section
    files, path = {}, beside / folder
    try:
        for path in sorted((beside / folder).iterdir()):
            if path.suffix == ".sql" and not path.name.startswith("."):
                files[f"{folder}/{path.name}"] = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise SqlrecError(f"Cannot read {path}: {error.strerror}. Check `folder` in sqlrec.toml.") from None
    except ValueError:
        raise SqlrecError(f"{path} is not in UTF-8. Save it so.") from None
    return section | {"files": files}


def _experiment(values: dict[str, Any], where: str) -> Experiment:
    experiment = settings.parse(Experiment, values, where)
    if not experiment.name or len(experiment.arms) < 2 or min(experiment.arms.values()) <= 0:
        raise SqlrecError(
            f"{where} needs a name, and two or more arms with positive shares: "
            'arms = { "item-knn" = 1, popular = 1 }.'
        )
    return experiment
