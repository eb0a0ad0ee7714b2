"""Compare new lists with those being served, and stop a collapse before it goes live."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from sqlrec.config import Guards
from sqlrec.errors import SqlrecError
from sqlrec.execution.steps import Steps
from sqlrec.relations import Relation
from sqlrec.storage.record import ModelRecord
from sqlrec.storage.store import Store

log = logging.getLogger("sqlrec")

#: A count below this moves by a large share through chance alone.
LEAST_COUNT = 20
#: Distinct items that would fill no more lists than this are a collapse under any model.
FEWEST_LISTS = 2
AUDIENCE, CATALOGUE, LISTS = "audience", "catalogue", "lists"


@dataclass(frozen=True)
class Figure:
    #: Its column in sql/guards/figures.sql, and its limit's name in `Guards`.
    column: str
    limit: str
    #: What a change of settings must be about, to explain a move.
    about: str
    words: str
    cause: str


_LESS_LINKED = "the events link fewer items. Check for a partial export, or item ids in another form"
#: The first one that has moved gives the likely cause, so causes come before their effects.
FIGURES = (
    Figure(
        "users",
        "max_user_drop",
        AUDIENCE,
        "users with a list",
        "a partial export has replaced the events, its user column is empty, or window_days has left most out",
    ),
    Figure(
        "same_users",
        "max_user_turnover",
        AUDIENCE,
        "users who were in the last build",
        "user ids have changed their form, or the events are another site's",
    ),
    Figure(
        "available",
        "max_available_drop",
        CATALOGUE,
        "items available",
        "a broken feed marks items unavailable or empties a column that the rules read, or items are missing",
    ),
    Figure(
        "in_catalog",
        "max_available_drop",
        CATALOGUE,
        "items with events and a row in the catalogue",
        "a partial file has replaced the catalogue, or its ids no longer match the events'",
    ),
    Figure("list_rows", "max_row_drop", LISTS, "rows", "too few items qualify to fill the lists"),
    Figure("fallback", "max_fallback_rise", LISTS, "the fallback's share of rows", _LESS_LINKED),
    Figure("with_similar", "max_item_drop", LISTS, "items with similar items", _LESS_LINKED),
    Figure(
        "listed",
        "max_item_drop",
        LISTS,
        "distinct items listed",
        "a few items have taken over the lists. Check for a flood of events on them, or a wrong boost",
    ),
)


@dataclass(frozen=True)
class Move:
    model: str
    figure: Figure
    before: float
    after: float

    @property
    def size(self) -> float:
        """As its limit is measured: a rise in a share, or a fall as a share of the count."""
        if self.figure.column == "fallback":
            return self.after - self.before
        return 1 - self.after / self.before if self.before >= LEAST_COUNT else 0

    def __str__(self) -> str:
        form = ".0%" if self.figure.column == "fallback" else ",.0f"
        return f"{self.model}: {self.figure.words} went from {self.before:{form}} to {self.after:{form}}"


#: A model that is ready to publish, with the tables that are new, by role.
Candidate = tuple[ModelRecord, Mapping[str, Relation]]


def check(steps: Steps, store: Store, candidates: Iterable[Candidate], limits: Guards, accept: bool) -> None:
    """Raise unless the new lists may go live. Call it before publishing."""
    moves = list(collapses(steps, store, candidates, limits))
    if accept or not moves:
        for move in moves:
            log.warning("Accepted for %s.", move)
        return
    with store.publishing():
        store.state.stopped = "; ".join(map(str, moves))
    raise SqlrecError(
        "Stopped, because what is served would collapse. The old results stay live.\n"
        + "".join(
            f"  {move} ({move.figure.limit} = {getattr(limits, move.figure.limit):g})\n" for move in moves
        )
        + f"Likely cause: {min((move.figure for move in moves), key=FIGURES.index).cause}.\n"
        "Correct the input, or run this again with --accept. The limits are under [guards] in sqlrec.toml."
    )


def collapses(steps: Steps, store: Store, candidates: Iterable[Candidate], limits: Guards) -> Iterator[Move]:
    """The figures that have moved past their limits, with no change of settings to explain it."""
    state = store.state
    for record, new_tables in candidates:
        if not (earlier := state.models.get(record.name) or state.models.get(state.default_model or "")):
            continue
        if earlier.run_id <= state.unloaded_after_run < record.run_id:
            continue
        old_tables = store.tables_of(earlier)
        before = figures(steps, old_tables)
        if max(before["users"], before["available"]) < limits.min_size:
            continue
        after = figures(steps, new_tables, old_tables["users"])
        asked_for = _asked_for(earlier, record)
        if not (state.items_version or "items" in state.source):
            # Titles that came with the events are no catalogue yet.
            before["in_catalog"] = 0
        if _swings(earlier, record) and after["listed"] > FEWEST_LISTS * record.n:
            before["listed"] = 0
        for figure in FIGURES:
            move = Move(record.name, figure, before[figure.column] or 0, after[figure.column] or 0)
            if figure.about not in asked_for and move.size > getattr(limits, figure.limit):
                yield move


def figures(
    steps: Steps, tables: Mapping[str, Relation], earlier_users: Relation | None = None
) -> dict[str, Any]:
    found = steps.rows("guards/figures", tables=tables, earlier_users=earlier_users).first
    # Without lists there is no share, and so none to rise from.
    return found | {"fallback": 1.0 if found["fallback"] is None and not earlier_users else found["fallback"]}


def _swings(earlier: ModelRecord, record: ModelRecord) -> bool:
    """Whether the items listed may narrow on an ordinary night: `auto` has chosen again, or follows the news."""
    choice = record.notes.get("choice")
    return choice != earlier.notes.get("choice") or bool(choice and "short_lived" in choice["asked"]["parts"])


def _asked_for(earlier: ModelRecord, record: ModelRecord) -> set[str]:
    """What the user's own change of settings may move. Anything else is still guarded on that night."""
    was, model = earlier.model(), record.model()
    if was.events != model.events or _excluded(earlier) != _excluded(record):
        return {AUDIENCE, CATALOGUE, LISTS}
    if replace(earlier.rules, publish_min_users=0) != replace(record.rules, publish_min_users=0):
        return {CATALOGUE, LISTS}
    choices = [(each.name, each.n, each.overrides, each.configured) for each in (earlier, record)]
    return set() if choices[0] == choices[1] else {LISTS}


def _excluded(record: ModelRecord) -> tuple[list[str], list[str]]:
    return record.rules.exclude_users, record.rules.exclude_items
