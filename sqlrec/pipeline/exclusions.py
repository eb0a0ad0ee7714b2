"""Leave out the users and items that the settings exclude, and the events that later ones cancel."""

from collections.abc import Sequence
from dataclasses import replace

from sqlrec.config import EventSettings
from sqlrec.execution.steps import Steps
from sqlrec.pipeline.source import Source
from sqlrec.relations import Relation


def without_items(steps: Steps, source: Source, excluded: Sequence[str]) -> Source:
    """An item that is in neither the events nor the catalogue gets no key, so no later step meets it."""

    def kept(name: str, relation: Relation) -> Relation:
        return steps.view(name, "interactions/without_items", relation=relation, excluded=excluded)

    if not excluded:
        return source
    catalog = source.catalog and kept("kept_items", source.catalog)
    return replace(source, events=kept("kept_events", source.events), catalog=catalog)


def follows_in_effect(
    steps: Steps, source: Source, settings: EventSettings, excluded_users: tuple[str, ...]
) -> Relation | None:
    if not source.follows or not (excluded_users or settings.deletes_user):
        return source.follows
    return steps.view(
        "follows",
        "interactions/follows",
        follows=source.follows,
        events=source.events,
        settings=settings,
        excluded_users=excluded_users,
    )


def uncancelled(
    steps: Steps, events: Relation, settings: EventSettings, excluded_users: tuple[str, ...]
) -> Relation:
    if not (excluded_users or settings.cancels or settings.deletes_user or settings.withdraws_item):
        return events
    return steps.view(
        "events_in_effect",
        "interactions/in_effect",
        events=events,
        settings=settings,
        excluded_users=excluded_users,
    )
