"""A session that answers from memory, for as long as the database stays as it is."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields, replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

from sqlrec.commands.live.posted import current_source, id_types
from sqlrec.commands.live.stamps import reads_clock, state_stamp
from sqlrec.commands.session import Session
from sqlrec.config import Rules
from sqlrec.engines.resident.fetching import MOST_ROWS_COPIED
from sqlrec.engines.resident.plans import Plan, Resident
from sqlrec.engines.resident.tables import SQLITE_ERRORS, Unsupported
from sqlrec.engines.resident.trace import Step, Trace, placeholder
from sqlrec.errors import EngineError
from sqlrec.execution.inline import Inline
from sqlrec.pipeline.source import Source
from sqlrec.relations import Relation, Statement, Table
from sqlrec.rows import Rows
from sqlrec.storage.journal.base import Head, Journal
from sqlrec.storage.journal.file import FileJournal
from sqlrec.storage.store import Store

log = logging.getLogger("sqlrec")

T = TypeVar("T")

# Each length of a cart or of a list has a plan of its own. Later kinds of question go to the engine.
MOST_PLANS = 500
COSTLY = ("event", "rating")
#: The templates that read no events but those of the user who is asking.
OF_THE_ASKER = ("serve/own_events", "serve/unchanged_asker")
# A plan is given up when it has failed this many times more than it has worked.
MOST_FAILURES = 20
# What depends on all the events of a table on a server, such as the time of the latest, is kept this long.
SECONDS_TO_TRUST_EVENTS = 10
# And the result of a rule such as `sale_ends > now()` this long.
SECONDS_TO_TRUST_CLOCK = 1


class NeedsEngine(Exception):
    """Ask a plain session."""


class NeedsTime(Exception):
    """Ask again with `may_take_time`."""


class Basis(NamedTuple):
    """What an answer was worked out from."""

    head: Head
    is_personal: bool


class QuickSession(Session):
    def __init__(self, plain: Session) -> None:
        """It shares the connection of `plain`, which the caller closes."""
        vars(self).update({field.name: getattr(plain, field.name) for field in fields(plain)})
        self.engine, self.config, self._plain = plain.engine, plain.config, plain
        #: Whether a question may wait for the engine, to have a plan made or a table loaded.
        self.may_take_time = True
        #: Whether no one else's events change the answers that were given since `follow`.
        self._is_personal = True
        self._stamp = None if self.engine.in_process else state_stamp(self.engine)
        self._store = store = plain.store()
        self._rules = rules = plain.current_rules(store)
        own_sql = [rules.where, rules.boost, *(placement.where for placement in rules.placements.values())]
        tables = [*map(self.engine.published, store.names()), store.events()]
        self._trace = Trace(self.engine.dialect, filter(None, tables), own_sql)
        self._resident = Resident(self.engine, self._trace, self._reading)
        self._kept: dict[Hashable, Any] = {}
        self._plans: dict[Hashable, Plan | None] = {}
        self._failures: Counter[Hashable] = Counter()
        self._head, self._trusted_since = Head(0, 0, 0, 0, 0), time.monotonic()
        self._timed = [steps for text, steps in self._trace.holding.items() if reads_clock(text)]
        self._timed_since = time.monotonic()
        self._posted: dict[str, Relation] = {}
        #: The costly columns that no event fills yet. Plans leave out the work for them.
        self._empty: set[str] = set()

    def store(self, *, copy_will_do: bool = False) -> Store:
        return self._store

    def current_rules(self, store: Store) -> Rules:
        return self._rules

    def journal(self) -> Journal | None:
        return self._plain.journal()

    def release(self) -> None:
        self._resident.close()
        self._kept.clear()
        self._plans.clear()

    def follow(self, head: Head | None) -> None:
        """Call it before each question, with the journal's head if there is one."""
        self._is_personal = True
        if head and (head != self._head or self._stamp):
            self._move_to(head)
        if self._timed and time.monotonic() >= self._timed_since + SECONDS_TO_TRUST_CLOCK:
            self._timed_since = time.monotonic()
            for step in set().union(*self._timed):
                self._resident.fetcher.changed(step)
        self.keep("source", self._source)

    def _move_to(self, head: Head) -> None:
        before, self._head = self._head, head
        has_expired = self._stamp and time.monotonic() > self._trusted_since + SECONDS_TO_TRUST_EVENTS
        if (head.events != before.events or has_expired) and "events" in self._posted:
            self._resident.fetcher.changed(self._posted["events"])
            self._trusted_since = time.monotonic()
        if head.stock != before.stock and "stock" in self._posted:
            self._resident.fetcher.changed(self._posted["stock"])
        # The first change of stock adds steps, and so does the first event type or rating.
        has_stock = head.stock != before.stock and "stock" not in self._posted
        journal = self.journal() if self._empty and head.events != before.events else None
        if has_stock or (journal and self._empty & journal.filled(before.events)):
            self._kept.clear()
            self._plans.clear()

    def basis(self) -> Basis | None:
        """Of the answers since `follow`. None where they may change with no sign, by a clock or on a server."""
        return None if self._stamp or self._timed else Basis(self._head, self._is_personal)

    def still_holds(self, basis: Basis, user_id: str | None) -> bool:
        """Whether the same question of that user's would get the same answer now."""
        then, now, journal = basis.head, self._head, self.journal()
        if then.stock != now.stock:
            return False
        if then.events == now.events or not journal:
            return True
        return basis.is_personal and not (user_id is not None and journal.has_posted(user_id, then.events))

    def keep(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self._kept:
            with self._reading():
                self._kept[key] = make()
        kept: T = self._kept[key]
        return kept

    def followed(self) -> Mapping[str, Relation]:
        return self._posted

    def leave_memory(self) -> None:
        raise NeedsEngine

    def steps(self) -> Inline:
        return self._trace

    def _source(self) -> Source:
        store, journal = self._store, self.journal()
        source, self._posted = current_source(self, store, self._trace, always=True)
        events, volatile = self._trace.stored(source.events), self._resident.fetcher.volatile
        # A table on a server changes with no sign, and SQLite cannot look up an id that must be cast.
        if self._stamp or (journal and id_types(store)):
            volatile.add(events.name)
            return source
        rows, *counts = self.engine.rows(
            self._trace.for_engine(events, "resident/counts", columns=COSTLY)
        ).values[0]
        if rows > MOST_ROWS_COPIED:
            volatile.add(events.name)
        elif isinstance(journal, FileJournal):
            self._resident.share(
                self._posted["events"], str(journal.path), journal.tables["events"], events.name
            )
        built = [record.shape for record in store.state.models.values()]
        self._empty = {
            name
            for name, count in zip(COSTLY, counts, strict=True)
            if not (count or any(getattr(shape, name) for shape in built))
        }
        return replace(source, shape=replace(source.shape, **dict.fromkeys(self._empty, False)))

    def ask(self, key: Hashable, describe: Callable[..., Statement], ids: Mapping[str, Any]) -> Rows:
        values: dict[str, Any] = {}
        _with_parts_replaced("sqlrec", ids, values.setdefault)
        key = (key, *values)
        try:
            if (plan := self._plans.get(key)) is None and key not in self._plans:
                stand_ins = _with_parts_replaced("sqlrec", ids, lambda name, _: placeholder(name))
                plan = self._plan(key, partial(describe, **stand_ins))
            if plan is None:
                raise NeedsEngine
            rows = self._resident.run(plan, values)
        except (Unsupported, EngineError, *SQLITE_ERRORS) as error:
            log.debug("A question goes to the engine: %s", error)
            self._failures[key] += 1
            if key not in self._plans or self._failures[key] >= MOST_FAILURES:
                self._plans[key] = None
            raise NeedsEngine from error
        if self._failures and self._failures[key]:
            self._failures[key] -= 1
        self._is_personal &= plan.is_personal
        return rows

    def _plan(self, key: Hashable, describe: Callable[[], Statement]) -> Plan:
        if len(self._plans) >= MOST_PLANS:
            raise NeedsEngine
        if not self.may_take_time:
            raise NeedsTime
        answer = Table(describe())
        plan = self._plans[key] = self._resident.plan(answer)
        plan.is_personal = not self._reads_others_events(self._trace.steps[answer])
        return plan

    def _reads_others_events(self, answer: Step) -> bool:
        """Whether it reads posted events but by the asker's id, as a rule on repeats does to know the latest time."""
        steps, events = self._trace.steps, self._trace.stored(self.keep("source", self._source).events)
        posted = {name for name in events.lineage if self._posted.get("events") in steps[name].lineage}
        return any(
            steps[name].template not in OF_THE_ASKER
            and any(read.name in posted for read in steps[name].reads)
            for name in answer.lineage - posted
        )

    @contextmanager
    def _reading(self, reads_model: bool = True) -> Iterator[None]:
        if not self.may_take_time:
            raise NeedsTime
        if journal := self.journal():
            for kind in ("events", "stock"):
                journal.readable_by(self.engine, kind, journal.taken_in(self._store.state))
        yield
        # A build has replaced the tables, and the new ones do not go with those in memory.
        if self._stamp and reads_model and state_stamp(self.engine) != self._stamp:
            raise NeedsEngine


def _with_parts_replaced(name: str, value: Any, replace: Callable[[str, str], Any]) -> Any:
    """`replace` gets each text in `value`, with a name for its place."""
    if isinstance(value, str):
        return replace(name, value)
    if isinstance(value, list):
        return [replace(f"{name}_{place}", each) for place, each in enumerate(value)]
    return value and {
        key: _with_parts_replaced(f"{name}_{key}", each, replace) for key, each in value.items()
    }
