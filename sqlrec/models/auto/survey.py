"""Which signals some data supports, and whether a choice that was made earlier still holds for it."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from sqlrec.config import EVERY_TYPE
from sqlrec.execution.steps import Steps
from sqlrec.models.auto import descriptions
from sqlrec.models.auto.settings import USUAL_TREND_DAYS, AutoSettings
from sqlrec.pipeline.interactions import Data
from sqlrec.pipeline.model import Model
from sqlrec.pipeline.roles import target_types

# Past these, a signal would cost more than all the others together.
MOST_FOR_EASE = 12_000_000
MOST_USERS_TO_COMPARE = 200_000
MOST_USER_PAIRS = 1e9
# Where the mean history is longer, direct links reach enough items, and a second hop adds nothing.
SPARSE_HISTORY = 30
# A trend's half-life is this share of the mean age of the interactions.
TREND_SHARE = 0.1
# A session lasts at most this long, and an item is new for at most this long.
SESSION_DAYS = 0.5
NEW_DAYS = 3.0
#: Most sites build once a night.
USUAL_HORIZON_DAYS = 1.0
# The data has changed a great deal when it has grown or shrunk by this factor.
GREAT_CHANGE = 1.5


@dataclass(frozen=True)
class Survey:
    #: The signals and the views of a history that can be used, and "sessions" or "short_lived" for such a log.
    #: "funnel" is there if some positive events are no target, and "touched" if lists may hold their items.
    parts: list[str]
    trend_days: float | None
    #: Whether the data was at hand. If not, the figures below are unknown, and nothing can be chosen.
    is_measured: bool
    interactions: int = 0
    users: int = 0
    #: The time of the latest event, and how many interactions came after the stored choice.
    latest: float | None = None
    newer: int = 0
    mean_age_days: float = 0.0
    #: How long a list is served, where that is short beside the log.
    horizon_days: float | None = None

    def _asked(self, model: Model) -> Any:
        """What a choice answers, as it reads back from JSON."""
        asked: dict[str, Any] = {
            "parts": self.parts,
            "settings": asdict(model.settings),
            "events": asdict(model.events),
        }
        if model.settings.signals:
            asked["signals"] = [model.resolve(name).describe() for name in model.settings.signals]
        return json.loads(json.dumps(asked))

    def choice(self, settings: AutoSettings, model: Model) -> dict[str, Any]:
        """`settings` as they are stored, with what they were chosen for."""
        return {
            "settings": asdict(settings),
            "asked": self._asked(model),
            "interactions": self.interactions,
            "latest": self.latest,
        }

    def change_since(self, choice: dict[str, Any], model: Model) -> str | None:
        """Why a stored choice should be made again, if it should."""
        # A setting that is newer than the choice was at its default then.
        asked = choice["asked"] | {"settings": asdict(AutoSettings(**choice["asked"]["settings"]))}
        if asked != self._asked(model):
            return "the settings or the usable signals have changed"
        if not 1 / GREAT_CHANGE < self.interactions / choice["interactions"] < GREAT_CHANGE:
            return (
                f"there were {choice['interactions']:,} interactions, and now there are {self.interactions:,}"
            )
        if 2 * self.newer > self.interactions:
            return "most interactions are newer than the last choice"
        return None


def survey(steps: Steps, data: Data, model: Model, stored: Mapping[str, Any] | None = None) -> Survey:
    """`stored` is the last choice. Where there is no data yet, as in a script, it says whether there is a funnel."""
    shape, source = data.encoding.shape, data.source
    usable = {
        "all": True,
        "short": True,
        "graph": True,
        "walk": True,
        "habit": model.repeats,
        **dict.fromkeys(model.settings.own_signals, True),
        "repeats": model.repeats,
        "friends": bool(source.follows and shape.user),
        **dict.fromkeys(descriptions.usable(steps, source, model.resolve), True),
        "frequent": shape.user,
        "funnel": shape.user and data.encoding.typed and model.events.target != EVERY_TYPE,
        "similar_users": not data.by_baskets,
        "together": shape.user and shape.basket,
    }
    days, sizes = USUAL_TREND_DAYS if shape.time else None, {}
    measured = steps.peek(
        "models/auto/survey",
        interactions=data.interactions,
        items=data.items,
        facts=data.encoding.facts,
        population=data.population,
        since=stored and stored["latest"],
    )
    if measured is not None:
        found = measured.first
        sizes = {name: found[name] for name in ("interactions", "users", "latest", "newer")}
        is_timed = 2 * found["timed"] > found["interactions"] and found["mean_age_days"]
        days = max(float(f"{float(found['mean_age_days']) * TREND_SHARE:.2g}"), 1e-6) if is_timed else None
        few_users = found["users"] <= MOST_USERS_TO_COMPARE and (found["user_pairs"] or 0) <= MOST_USER_PAIRS
        usable |= {
            "ease": found["interactions"] <= MOST_FOR_EASE,
            "walk": found["interactions"] <= min(MOST_FOR_EASE, SPARSE_HISTORY * found["users"]),
            "similar_users": few_users and not data.by_baskets,
            "frequent": shape.user and (data.by_baskets or (found["most_occasions"] or 0) > 1),
        }
        usable["funnel"] = usable["funnel"] and bool(target_types(steps, data.encoding.types))
        usable["touched"] = usable["funnel"] and model.hide == "target"
        if is_timed and shape.user:
            sizes["mean_age_days"] = float(found["mean_age_days"])
            usable |= _pace(steps, data, sizes["mean_age_days"])
            sizes["horizon_days"] = model.settings.horizon_days
        if usable.get("short_lived"):
            days = sizes["horizon_days"] = model.settings.horizon_days or USUAL_HORIZON_DAYS
            # By the time that ease has enough users of an item, nobody wants it.
            usable["ease"] = False
    elif stored and "funnel" not in stored["asked"]["parts"]:
        usable["funnel"] = False
    usable |= dict.fromkeys(
        ["sequence", "onward", "lately", "latest", "recent", "trending"], bool(days and shape.user)
    )
    usable["next"] = usable["sequence"] and not data.by_baskets
    parts = sorted(name for name, is_usable in usable.items() if is_usable)
    return Survey(parts, days and (model.settings.trend_days or days), measured is not None, **sizes)


def _pace(steps: Steps, data: Data, mean_age_days: float) -> dict[str, bool]:
    """In a short log everything is brief, so brief also means a small part of the log."""
    shares = steps.rows(
        "models/auto/pace",
        pairs=data.everyone.history,
        session_days=min(SESSION_DAYS, mean_age_days / 5),
        new_days=min(NEW_DAYS, mean_age_days / 5),
    ).records()[0]
    return {
        "sessions": shares["in_sessions"] > 0.8,
        "short_lived": shares["while_new"] > 0.5 and mean_age_days > 2 * USUAL_HORIZON_DAYS,
    }
