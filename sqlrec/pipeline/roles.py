"""What the event types of a log mean. The table of names is in sql/macros/roles.sql."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from sqlrec.config import EVERY_TYPE, EventSettings
from sqlrec.execution.steps import Steps
from sqlrec.pipeline.source import Shape
from sqlrec.relations import Relation

log = logging.getLogger("sqlrec")

NEGATIVE = ("negative", "refund", "removal")
MOST_NAMED = 30


@dataclass(frozen=True)
class EventType:
    """A row of sql/interactions/types.sql."""

    event: str
    events: int
    role: str | None
    is_used: bool
    is_target: bool
    action: str

    @property
    def name(self) -> str:
        """As settings are matched."""
        return self.event.strip().lower()

    @property
    def is_positive(self) -> bool:
        return self.role not in (*NEGATIVE, "impression")

    def __str__(self) -> str:
        role = {"refund": "negative: a refund", "removal": "negative: a removal"}.get(
            self.role or "", self.role
        )
        return f"{self.event} {self.events:,} ({role or 'unknown' if self.is_used else 'left out'})"


def types_of(
    steps: Steps, events: Relation, settings: EventSettings, decided_by: Relation | Literal[True] | None
) -> Relation:
    """(event, events, role, is_used, is_target, action), for each type in `events`.

    Whether purchases are the target is `decided_by` the types of a build, or with True by these.
    With None, for a model that was built without types, every positive event is a target.
    """
    return steps.table("types", "interactions/types", events=events, settings=settings, decided_by=decided_by)


def known_types(steps: Steps, types: Relation) -> list[EventType] | None:
    """The commonest first. None where there is no data yet."""
    if not (found := steps.peek("store/all_rows", relation=types)):
        return None
    return sorted((EventType(**row) for row in found.records()), key=lambda each: (-each.events, each.event))


def read_types(steps: Steps, types: Relation | None) -> list[EventType]:
    return (known_types(steps, types) if types else None) or []


def target_types(steps: Steps, types: Relation | None) -> list[str]:
    """The types that lists should cause, or none where that is every positive event."""
    positive = [each for each in read_types(steps, types) if each.is_used and each.is_positive]
    targets = [each.event for each in positive if each.is_target]
    return targets if len(targets) < len(positive) else []


def with_roles(shape: Shape, found: list[EventType]) -> Shape:
    """`shape`, less the work that these types do not need."""
    return replace(
        shape,
        no_negatives=not any(each.role in NEGATIVE for each in found),
        only_targets=all(each.is_target for each in found),
    )


def fault_in(settings: EventSettings, found: list[EventType]) -> str | None:
    """A setting that names a type which is not there would drop events, or hits, in silence."""
    by_name = {each.name: each for each in found}
    target = [] if settings.target == EVERY_TYPE else settings.target
    for setting, names in {"event_types": settings.event_types, "target": target}.items():
        if missing := [name for name in names if name.strip().lower() not in by_name]:
            return (
                f"{setting} names {', '.join(missing)}, and no event has that type. "
                f"The types are: {_listed(f'{each.event} ({each.events:,})' for each in found)}."
            )
    for each in (by_name[name.strip().lower()] for name in target):
        if not (each.is_positive and each.is_used):
            return (
                f"The target must be a positive type that is learned from, and it is {each}. "
                "Change target, or else roles, event_types or event_weights."
            )
    return None


def report_types(steps: Steps, types: Relation | None, settings: EventSettings) -> None:
    if not (found := read_types(steps, types)):
        return
    target = _listed(target_types(steps, types)) or "every positive event"
    log.info("Event types: %s. The target is %s.", _listed(map(str, found)), target)
    if unknown := [each.event for each in found if each.role is None and each.is_used]:
        log.warning(
            "These event types are not known, so they count as interest in the item: %s. "
            'To say what one means, set roles = { TYPE = "purchase" } under [events].',
            _listed(unknown),
        )
    weighed = {name.strip().lower() for name in settings.event_weights}
    unlisted = sorted({each.name for each in found if each.is_positive} - weighed)
    if weighed and unlisted:
        log.warning("These event types are not in event_weights, so they weigh 1: %s.", _listed(unlisted))


def _listed(names: Iterable[str]) -> str:
    every = list(names)
    more = f" and {len(every) - MOST_NAMED:,} more" if len(every) > MOST_NAMED else ""
    return ", ".join(every[:MOST_NAMED]) + more
