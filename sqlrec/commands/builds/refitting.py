"""Make an earlier run again, under its own number, so that it no longer counts someone who was forgotten."""

from dataclasses import replace

from sqlrec.commands.builds import building
from sqlrec.commands.live import exported
from sqlrec.commands.load.unload import count_loads
from sqlrec.commands.locating import with_posted
from sqlrec.execution.runner import Runner
from sqlrec.pipeline.source import Source
from sqlrec.relations import Relation
from sqlrec.storage.record import ModelRecord
from sqlrec.storage.store import Store


def own_events(steps: Runner, store: Store, source: Source, record: ModelRecord) -> Source | None:
    """The loads that the run learned from. None if one has gone, or the events are in a table of the user's own."""
    if "events" in store.state.source or count_loads(store, record.last_load) != record.load_count:
        return None
    events = steps.view("until_load", "rollback/until_load", events=source.events, last_load=record.last_load)
    if aside := store.table(exported.ASIDE):
        # The run counted what had been posted, even if a later load has taken its place since.
        posted = steps.view(
            "posted_until_load",
            "rollback/posted_until_load",
            aside=aside,
            last_load=record.last_load,
            untimed_loads=[load_id for load_id, _ in store.state.untimed_loads],
            forgotten=store.state.forgotten,
        )
        events = with_posted(steps, events, posted, events)
    return replace(source, events=events) if steps.count(events) else None


def again(
    steps: Runner, store: Store, source: Source, record: ModelRecord
) -> tuple[ModelRecord, dict[str, Relation]]:
    """With the settings and the rules that it had. Returns its record, and its tables by role."""
    new, tables, _ = building.build_one(steps, store, source, record.rules, record, {})
    # Later events may have been left out, so its lists must not pass for up to date.
    return replace(new, events_version=record.events_version, checksum=None), tables
