"""`sqlrec evaluate`: from a request to stored rows. It changes nothing that is served."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from operator import itemgetter
from pathlib import Path
from typing import Any, get_args

from sqlrec.commands.builds.planning import configure
from sqlrec.commands.evaluate import ranking, rating, results
from sqlrec.commands.evaluate.candidates import Candidate, choose
from sqlrec.commands.evaluate.given import given_fold
from sqlrec.commands.evaluate.report import Report
from sqlrec.commands.load.follows import LATEST
from sqlrec.commands.locating import locate, open_source
from sqlrec.commands.session import Session
from sqlrec.config import EventSettings, Rules
from sqlrec.errors import SqlrecError, unknown
from sqlrec.execution.runner import Runner, running
from sqlrec.ingest.options import ReadOptions
from sqlrec.pipeline.lists import DEFAULT_LENGTH, check_length
from sqlrec.pipeline.split_options import ACCURACY, Split, Task
from sqlrec.pipeline.splits import Fold, checked, make_folds
from sqlrec.rows import Rows
from sqlrec.settings import parse, plain
from sqlrec.storage.store import Store

log = logging.getLogger("sqlrec")

METRICS = {"ranking": ACCURACY, "rating": ("rmse", "mae")}
USUAL_METRIC = {"ranking": "ndcg", "rating": "rmse"}


@dataclass(frozen=True)
class Request:
    """The options of `sqlrec evaluate`."""

    models: Sequence[str] = ()
    #: Several values for a setting that takes one, as a list or with commas, are a sweep.
    settings: Mapping[str, Any] = field(default_factory=dict)
    split: Split = field(default_factory=Split)
    #: Files or frames of test events, in the place of a split.
    test: Sequence[Any] = ()
    #: How to read `test`, and which columns of --source to use.
    reading: ReadOptions = field(default_factory=ReadOptions)
    task: Task = "ranking"
    n: int | None = None
    repeats: bool | None = None
    metric: str | None = None
    report: str | Path | None = None
    sql_only: bool = False


def evaluate(session: Session, request: Request) -> Rows:
    """One row for each model, best first, with the columns of `evaluations`."""
    request = _checked(request)
    report = None if request.report is None else Report(request.report, session.engine.file())
    with running(session.engine, progress=session.progress, sql_only=request.sql_only) as steps:
        store = session.store()
        store.check_free(results.TABLE)
        records, baseline = _compare(steps, session, store, request, report)
        rows = results.save(store, records, session.read_only)
    records = rows.records()
    log.info("%s", results.setup(records))
    if verdict := results.verdict(records, baseline):
        log.info("%s", verdict)
    if caution := results.caution(records):
        log.warning("%s", caution)
    if report:
        report.write(records, baseline)
        log.info("Wrote %s.", report.path)
    return rows


def _compare(
    steps: Runner, session: Session, store: Store, request: Request, report: Report | None
) -> tuple[list[dict[str, Any]], str]:
    """The records, best first, and the name of the baseline."""
    metric = request.metric or USUAL_METRIC[request.task]
    n = check_length(DEFAULT_LENGTH if request.n is None else request.n)
    chosen = choose(session, store, request.models, request.settings, request.task)
    rules = _rules(session, store, chosen, request.repeats)
    popular, events = configure(session, store, "popular"), _what_is_a_hit(session, store, chosen)
    baseline = rating.baseline(popular, events) if request.task == "rating" else Candidate(popular)
    candidates = [*(each for each in chosen if each.label != "popular"), baseline]
    if any(each.variant for each in candidates):
        steps.planner = steps.engine.planner(request.sql_only, sweep=True)
    folds = _folds(steps, session, store, request, events, rules)
    if request.task == "rating":
        scores, split = rating.score_predictions(
            steps, folds, candidates, events, rules, bool(request.models)
        )
        records = sorted(rating.summarize(steps, scores, baseline, metric), key=itemgetter(metric))
    else:
        observe = report.observe if report else None
        scores, split = ranking.score_lists(steps, folds, candidates, events, rules, n, observe)
        records = [record | {"n": n} for record in ranking.summarize(steps, scores, baseline, metric)]
        records.sort(key=itemgetter(metric), reverse=True)
    if report:
        report.measure(steps, scores, metric)
    return [record | {"task": request.task, "split": split} for record in records], baseline.label


def _checked(request: Request) -> Request:
    if request.task not in get_args(Task):
        raise unknown("task", request.task, get_args(Task))
    if request.metric and request.metric not in METRICS[request.task]:
        raise unknown(f"{request.task} metric", request.metric, METRICS[request.task])
    if request.test and replace(request.split, seed=None) != Split():
        raise SqlrecError("--test takes the place of a split. Leave out --split and its options, or --test.")
    settings = {key.replace("-", "_"): plain(value) for key, value in request.settings.items()}
    return replace(request, settings=settings, split=checked(request.split))


def _rules(session: Session, store: Store, candidates: list[Candidate], repeats: bool | None) -> Rules:
    """One set of rules for all, since it decides what is a hit."""
    rules = session.current_rules(store)
    if repeats is None and all(candidate.model.repeats != rules.repeats for candidate in candidates):
        repeats = not rules.repeats
    return rules if repeats is None else replace(rules, repeats=repeats, repeat_after_days=None)


def _what_is_a_hit(session: Session, store: Store, chosen: list[Candidate]) -> EventSettings:
    """[events] decides. A model's own settings, even those of `popular`, would let it choose an easier test."""
    events = parse(EventSettings, session.current_events(store), "[events]")
    # Where every model is told the same about what a dislike is, so is the test.
    thresholds = {candidate.model.events.like_threshold for candidate in chosen}
    if len(thresholds) == 1 and None not in thresholds:
        return replace(events, like_threshold=thresholds.pop())
    return events


def _folds(
    steps: Runner, session: Session, store: Store, request: Request, events: EventSettings, rules: Rules
) -> Iterable[Fold]:
    location = locate(session, store, request.reading if session.source or not request.test else None)
    source = open_source(steps, store, location)
    if request.test:
        return [given_fold(steps, store, source, request.test, request.reading)]
    dated_follows = None if "follows" in location else store.table(LATEST)
    return make_folds(steps, source, request.split, events, rules.repeats, dated_follows)
