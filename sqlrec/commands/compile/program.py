"""Record the steps that `build`, `itemsets` or `rules` would run."""

import json
import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from sqlrec.commands.builds import building, planning
from sqlrec.commands.compile.closest import closest_in_sql
from sqlrec.commands.compile.inputs import Inputs, from_database, from_options, from_sample, is_sample
from sqlrec.commands.locating import locate, open_source
from sqlrec.commands.session import Session
from sqlrec.config import Guards, Rules
from sqlrec.dialects import Dialect
from sqlrec.errors import SqlrecError
from sqlrec.execution.runner import running
from sqlrec.execution.script import Script, Step, Target
from sqlrec.execution.steps import Steps
from sqlrec.ingest.options import Columns
from sqlrec.models.auto import Auto
from sqlrec.pipeline.exclusions import without_items
from sqlrec.pipeline.interactions import Data, prepare
from sqlrec.pipeline.mining.settings import RuleFilters, Search
from sqlrec.pipeline.mining.tables import script_steps
from sqlrec.pipeline.source import Source
from sqlrec.relations import Statement
from sqlrec.storage import results
from sqlrec.storage.record import FITTED
from sqlrec.storage.store import Store

log = logging.getLogger("sqlrec")

#: Labels for the steps under some names of `Steps.within`, since a script may use one template several times.
PURPOSES = {
    "baskets": "baskets as users",
    "cosine": "similar items by cosine",
    "guests": "guests' visits as users",
    "new_items": "new items",
    "together": "the signal together, baskets as users",
    "trial": "a trial that chooses min_count",
}


@dataclass(frozen=True)
class Request:
    """The options of `sqlrec compile`."""

    dialect: str
    model: str | None = None
    settings: Mapping[str, Any] | None = None
    n: int | None = None
    repeats: bool | None = None
    columns: Columns = field(default_factory=Columns)
    catalog_columns: str | None = None
    search: Search = field(default_factory=Search)
    filters: RuleFilters = field(default_factory=RuleFilters)
    #: Whether to take columns and stored settings from the session's database.
    look: bool = False


@dataclass(frozen=True)
class Program:
    dialect: Dialect
    #: What it computes, and with which settings. Each is one line.
    title: str
    settings: list[str]
    inputs: Inputs
    steps: list[Step]
    results: list[Step]
    #: How it falls short of `build`, if it does.
    caveat: str


def record(session: Session, request: Request, target: Target) -> Program:
    steps = Script(target)
    with Session(":memory:") as empty:
        store = (session if request.look else empty).store()
        if is_sample(session, store):
            inputs = from_sample(session, store, request.columns, request.catalog_columns)
        elif request.look:
            inputs = from_database(session, store, request.columns)
        else:
            inputs = from_options(session, request.columns, request.catalog_columns)
        mines = (request.search, request.filters) != (Search(), RuleFilters())
        title, used, selects, caveat = (_mine if mines else _build)(
            session, store, steps, inputs.source(steps), request
        )
    # JSON keeps a setting's text on its comment line.
    settings = [
        f"{name} = {json.dumps(value)}" for name, value in used.items() if value not in (None, [], {})
    ]
    outputs = [Step(name, "table", select) for name, select in selects.items()]
    needed = [_with_purpose(step) for step in steps.needed_for(selects.values())]
    return Program(steps.dialect, title, settings, inputs, needed, outputs, caveat)


def _with_purpose(step: Step) -> Step:
    # A path starts with the model. What follows mostly speaks for itself, as a member's name does.
    return replace(step, purpose=", ".join(PURPOSES.get(name, name) for name in step.path[1:]))


Recorded = tuple[str, dict[str, Any], dict[str, Statement], str]


def _build(session: Session, store: Store, steps: Script, source: Source, request: Request) -> Recorded:
    name = request.model or session.config.default_model or store.state.default_model
    asked = planning.Request([name] if name else [], request.settings, request.n, request.repeats)
    built = planning.plan(session, store, asked)[0]
    rules = built.under(session.current_rules(store))
    model = replace(built.model().under(rules), previous=built.notes)
    data = prepare(steps, source, model.events, rules)

    @contextmanager
    def with_events() -> Iterator[tuple[Steps, Data]]:
        with running(store.engine, progress=session.progress) as runner:
            location = (
                store.state.source if is_sample(session, store) else locate(session, store, request.columns)
            )
            events = open_source(runner, store, location)
            yield runner, prepare(runner, events, model.events, rules)

    model, caveat = (
        closest_in_sql(steps, data, model, with_events) if isinstance(model, Auto) else (model, "")
    )
    if caveat:
        log.warning("This is the closest to %s that needs no Python. %s", built.name, caveat)
    if left_out := _left_out(session, store, rules):
        log.warning("%s", left_out)
    caveat, rules = f"{caveat} {left_out}".strip(), replace(rules, placements={})
    fitted, tables = building.model_tables(steps.within(built.name), model, data, rules, built.n)
    built = replace(built, tables={role: role for role in tables}, rules=rules)
    defined = results.definitions(steps.dialect, {built.name: built}, built.name, None)
    # The `all_` ones are the same rows, without a sort.
    wanted = {name: defined[f"all_{name}"] for name in ("recommendations", "similar_items")}
    optional = {"fallback_items": "fallback", "bought_together": "together"}
    wanted |= {name: defined[f"all_{name}"] for name, role in optional.items() if role in tables}
    wanted |= {name: defined[name] for name in ("similar_users", "communities") if FITTED + name in tables}
    used = model.describe(fitted) | {"n": built.n} | asdict(rules)
    if not rules.max_per_category:
        del used["category_column"]
    selects = {name: definition(tables.__getitem__) for name, definition in wanted.items()}
    return f"Recommendations from the model {built.name}", used, selects, caveat


def _left_out(session: Session, store: Store, rules: Rules) -> str:
    """A sentence on the settings that only `build` obeys, if there are any."""
    sections = [f"[placements.{name}]" for name in rules.placements]
    if session.current_guards(store) != Guards():
        sections.append("[guards]")
    if session.config.experiment if session.config.found else store.state.experiment:
        sections.append("[experiment]")
    return (
        f"Compiled SQL leaves out {', '.join(sections)}. Only `sqlrec build` applies those."
        if sections
        else ""
    )


def _mine(session: Session, store: Store, steps: Script, source: Source, request: Request) -> Recorded:
    if request.model or request.settings or request.n:
        raise SqlrecError("Compile either a model, or itemsets and rules. Leave out one's options.")
    search, rules = request.search, session.current_rules(store)
    source, excluded = without_items(steps, source, rules.exclude_items), tuple(rules.exclude_users)
    only_itemsets = search.max_length == 1 or search.closed or search.maximal
    filters = None if only_itemsets and request.filters == RuleFilters() else request.filters
    selects = script_steps(steps, source, search, filters, session.current_events(store), excluded)
    usual = asdict(Search()) | asdict(RuleFilters())
    used = {
        name: value
        for name, value in (asdict(search) | asdict(request.filters)).items()
        if value != usual[name]
    }
    return "Frequent itemsets" + (" and association rules" if filters else ""), used, selects, ""
