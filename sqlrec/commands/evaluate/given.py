"""What the user gives as files: test events, histories, and other tools' lists."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import fields, replace
from typing import Any

from sqlrec.commands.evaluate.candidates import Candidate
from sqlrec.commands.staging import file_reader, name_of, names_of, stage
from sqlrec.config import EventSettings
from sqlrec.errors import SqlrecError
from sqlrec.execution.steps import Steps
from sqlrec.ingest.headers import NO_COLUMN, plain
from sqlrec.ingest.options import Columns, ReadOptions
from sqlrec.ingest.sources import File, open_table, resolve
from sqlrec.ingest.table import Workspace
from sqlrec.pipeline.notices import quiet
from sqlrec.pipeline.source import Source
from sqlrec.pipeline.splits import Fold, newest_time
from sqlrec.pipeline.trial import Trial
from sqlrec.relations import Relation
from sqlrec.storage.store import Store

log = logging.getLogger("sqlrec")

#: The columns that can order a list, as `plain` writes them, and whether the best item has the lowest value.
ORDERS = {"rank": True, "position": True, "score": False, "prediction": False}


def fold(
    steps: Steps,
    store: Store,
    source: Source,
    tests: Sequence[Any],
    histories: Sequence[Any],
    options: ReadOptions,
    settings: EventSettings,
    cart_size: int | None,
) -> Fold:
    """Learn from all of `source`, and test on files or frames."""

    def events(sources: Sequence[Any], role: str, since: float | None = None) -> Relation:
        staged = stage(steps, store, sources, options, since)
        if not steps.rows("interactions/shape", events=staged).first[f"has_{role}"]:
            raise SqlrecError(
                f"No event in {names_of(sources)} has a {role}, so there is no list to test. Name the column "
                f"with --{role}-column, or load the events and use --split random."
            )
        return staged

    test, description = events(tests, "basket" if cart_size else "user"), f"test on {names_of(tests)}"
    if not histories:
        return Fold(source, test, description, cart_size=cart_size)
    own = events(histories, "user", newest_time(steps, source, settings))
    return Fold(source, test, f"{description}, from {names_of(histories)}", own)


def name_of_lists(source: Any, taken: Collection[str]) -> str:
    first = name = name_of(source, "lists")
    for number in range(2, len(taken) + 2):
        name = f"{first} ({number})" if name in taken else name
    return name


def read_lists(steps: Steps, store: Store, source: Any, options: ReadOptions) -> Relation:
    """(user_id, item_id, place), where a user's best item has the lowest place."""
    options = replace(options, layout="table", no_header=False)
    with file_reader() as reader, Workspace(reader) as workspace:
        found = resolve(workspace, [source], options)
        names = open_table(workspace, found[0], options, "events").names
        spelled = {plain(name): name for name in names}
        order = next((name for name in ORDERS if name in spelled), None)
        columns: dict[str, Any] = {field.name: NO_COLUMN for field in fields(Columns)}
        for option in ("user_column", "item_column"):
            # It may have been given for --test alone.
            columns[option] = given if plain(given := getattr(options, option) or "") in spelled else None
        # The order is read as a rating is: a number on each row. A pipe can be read only from its copy.
        columns["rating_column"] = spelled[order] if order else NO_COLUMN
        options = replace(options, **columns)
        sources = [each.path if isinstance(each, File) else each for each in found]
        with quiet(keep_warnings=True):
            events = stage(steps, store, sources, options, since=None if order else 0)
    log.info("%s: each list is ordered by %s.", name_of(source), spelled[order] if order else "its rows")
    is_rank = order and ORDERS[order]
    lists = steps.table(
        "other_lists", "evaluation/given/lists", events=events, by_row=not order, is_rank=is_rank
    )
    faults = steps.rows("evaluation/given/misordered", lists=lists).first
    if faults["unplaced"]:
        raise SqlrecError(f"{faults['unplaced']:,} row(s) of {name_of(source)} have no {order}. Fill it in.")
    if is_rank and faults["shared_places"]:
        raise SqlrecError(
            f"A user has two items at one {order} in {name_of(source)}. If it holds the lists of several models, "
            "give each a file of its own."
        )
    return lists


def check_lists(steps: Steps, trial: Trial, candidate: Candidate, lists: Relation) -> None:
    """Say what makes another tool's lists look worse than the tool is."""
    found = steps.rows(
        "evaluation/given/handicaps", lists=lists, judged=trial.judged, excluded=trial.top_k.excluded
    ).first
    if not found["listed_users"]:
        raise SqlrecError(f"{candidate.label} has no list for any user of the test. Check its user ids.")
    if missing := found["judged_users"] - found["listed_users"]:
        log.warning("%s has no list for %s of the users, who score 0.", candidate.label, f"{missing:,}")
    if found["repeats"]:
        log.warning(
            "%s lists %s item(s) that the user already had. They cannot be hits without --repeats.",
            candidate.label,
            f"{found['repeats']:,}",
        )
