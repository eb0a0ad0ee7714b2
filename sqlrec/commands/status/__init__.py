"""`status`: what a database holds, what looks wrong with it, and how to put that right."""

from dataclasses import replace

from sqlrec.commands.live.posted import current_source
from sqlrec.commands.locating import locate
from sqlrec.commands.session import Session
from sqlrec.commands.status import operations
from sqlrec.commands.status.events import Survey
from sqlrec.commands.status.finding import COLUMNS, Finding, listed
from sqlrec.commands.status.models import of_experiment, of_model
from sqlrec.errors import SqlrecError
from sqlrec.execution.inline import Inline
from sqlrec.pipeline.source import how_to_add_events
from sqlrec.rows import Rows


def status(session: Session) -> Rows:
    """One row per figure."""
    store = session.store()
    location, rules, models = locate(session, store), session.current_rules(store), store.state.models
    findings, source, events, limits = [], None, 0, session.current_guards(store)
    if store.table("events") or "events" in location:
        source, _ = current_source(session, store, Inline(store.engine.dialect))
        survey = Survey.of(store, source, location)
        events = survey.totals["events"]
        if events or models:
            findings += [*survey.sizes(), *survey.faults(rules)]
            findings += operations.arrivals(store, survey.totals["latest"], limits)
    if not (events or models):
        findings.append(Finding("events", 0, "There are no events.", how_to_add_events(store.engine.dialect)))
    if events and not models:
        findings.append(Finding("models", 0, "Nothing is built yet.", "Run `sqlrec build`."))
    for built in models.values():
        findings += of_model(store, built, rules, limits, source, events)
    findings += [*of_experiment(session, store), *operations.unfinished(store)]
    findings = [replace(each, fix=None) if each.name in limits.ignore else each for each in findings]
    return Rows(COLUMNS, [finding.row() for finding in findings])


def fail_on_warnings(rows: Rows) -> None:
    if names := dict.fromkeys(row["name"] for row in rows.records() if row["level"] == "warning"):
        raise SqlrecError(
            f"`status` warns of {listed(names)}. To live with a warning, add its name to `ignore` under [guards]."
        )
