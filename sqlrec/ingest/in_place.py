"""What loading would do to the ids of a table that is read in place. Its SQL then does only that."""

from dataclasses import replace
from typing import Any

from sqlrec.dialects import Sql
from sqlrec.execution.engine import Engine
from sqlrec.execution.inline import Inline
from sqlrec.ingest.headers import chosen_columns, export_of, named
from sqlrec.ingest.options import Columns
from sqlrec.pipeline.source import SourceTable, their_events
from sqlrec.storage.ids import NO_ID, NO_USER

ZERO = ["0", "0.0"]


def surveyed(engine: Engine, found: SourceTable) -> SourceTable:
    """`found`, with the values that are no id in it, and whether its orders name their user on one line only."""
    found = replace(found, no_ids={}, has_gaps=False)

    def ask(template: str, **params: Any) -> list[dict[str, Any]]:
        steps = Inline(engine.dialect)
        events, _ = their_events(steps, engine.source(found.table), found)
        return engine.rows(steps.select(template, rows=events, **params)).records()

    guests = NO_USER if found.guests is None else [value.strip() for value in found.guests.split(",")]
    words = {"user_id": ["", *guests], "item_id": ["", *NO_ID], "basket_id": ["", *NO_USER]}
    (seen,) = ask("interactions/source_ids", words=words)
    found = replace(found, no_ids={name: values for name, values in words.items() if seen[name]})
    lacking = {"user_id": seen["lacks_user"] or seen["user_id"], "timestamp": seen["lacks_time"]}
    has_gaps = "basket" in found.columns and any(
        ask("ingest/has_gaps", column=Sql(name))
        for role, name in (("user", "user_id"), ("time", "timestamp"))
        if role in found.columns and lacking[name]
    )
    if found.guests is None and seen["has_zero"] and ask("ingest/zero_is_guest"):
        found.no_ids["user_id"] = [*found.no_ids.get("user_id", []), *ZERO]
    return replace(found, has_gaps=has_gaps)


def as_export(found: SourceTable, names: list[str], options: Columns) -> SourceTable:
    """`found`, with what is known of a well-known export's other columns."""
    if not (export := export_of(names, "events")):
        return found
    roles = {"user", "item"} - chosen_columns(options, "events").keys()
    seconds = {role: names[at] for role in roles for at in named(names, export.columns.get(role, ""))[1:2]}
    part_of = next((names[at] for at in named(names, export.part_of)), None)
    return replace(found, second_columns=seconds, part_of=part_of)
