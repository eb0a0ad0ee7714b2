"""`sqlrec evaluate`: from a request to stored rows. It changes nothing that is served."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from operator import itemgetter
from pathlib import Path
from typing import Any, get_args

from sqlrec.commands.builds import memory
from sqlrec.commands.builds.planning import configure
from sqlrec.commands.evaluate import given, ranking, rating, results, wording
from sqlrec.commands.evaluate.candidates import Candidate, choose
from sqlrec.commands.evaluate.report import Report
from sqlrec.commands.load.follows import LATEST
from sqlrec.commands.locating import locate, open_source
from sqlrec.commands.session import Session
from sqlrec.config import EventSettings, Rules
from sqlrec.errors import SqlrecError, unknown
from sqlrec.execution.runner import Runner, running
from sqlrec.ingest.options import ReadOptions
from sqlrec.pipeline.lists import DEFAULT_LENGTH, check_length
from sqlrec.pipeline.model import Model, NoSettings
from sqlrec.pipeline.source import Source
from sqlrec.pipeline.split_options import ACCURACY, DEFAULT_CART_SIZE, Split, Task, checked
from sqlrec.pipeline.splits import Fold, cart_folds, make_folds
from sqlrec.relations import Relation
from sqlrec.rows import Rows
from sqlrec.settings import by_field_name, parse
from sqlrec.storage.store import Store

log = logging.getLogger("sqlrec")

METRICS = {"ranking": ACCURACY, "cart": ACCURACY, "rating": ("rmse", "mae")}
USUAL_METRIC = {"ranking": "ndcg", "cart": "ndcg", "rating": "rmse"}
LARGEST_CART = 100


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
    #: Files or frames of the events from which the users of `test` get their lists.
    histories: Sequence[Any] = ()
    #: Files or frames of lists from other tools, each judged like a model.
    lists: Sequence[Any] = ()
    baseline: str | None = None
    cart_size: int | None = None


def evaluate(session: Session, request: Request) -> Rows:
    """One row for each model, best first, with the columns of `evaluations`."""
    request = _checked(request)
    report = None if request.report is None else Report(request.report, session.engine.file())
    with running(session.engine, progress=session.progress, sql_only=request.sql_only) as steps:
        store = session.store()
        store.check_free(results.TABLE)
        records = _compare(steps, session, store, request, report)
        rows = results.save(store, records, session.read_only)
    records = rows.records()
    for said in filter(None, (wording.setup(records), wording.headline(records), wording.verdict(records))):
        log.info("%s", said)
    if caution := wording.caution(records):
        log.warning("%s", caution)
    if report:
        report.write(records)
        log.info("Wrote %s.", report.path)
    return rows


def _compare(
    steps: Runner, session: Session, store: Store, request: Request, report: Report | None
) -> list[dict[str, Any]]:
    """The records, best first."""
    metric = request.metric or USUAL_METRIC[request.task]
    n = check_length(DEFAULT_LENGTH if request.n is None else request.n)
    chosen = choose(session, store, request.models, request.settings, request.task, request.baseline)
    rules, events = _rules(session, store, chosen, request.repeats), _what_is_a_hit(session, store, chosen)
    location = locate(session, store, request.reading if session.source or not request.test else None)
    source = open_source(steps, store, location)
    memory.check(store.engine, [each.model for each in chosen], source.events)
    candidates, baseline = _with_references(steps, session, store, request, chosen, events)
    if any(each.variant for each in candidates):
        steps.planner = steps.engine.planner(request.sql_only, sweep=True)
    dated_follows = None if "follows" in location else store.table(LATEST)
    folds = _folds(steps, store, source, dated_follows, request, events, rules)
    if request.task == "rating":
        scores, split = rating.score_predictions(
            steps, folds, candidates, events, rules, bool(request.models or request.baseline)
        )
        shared: dict[str, Any] = {"split": split}
        records = sorted(rating.summarize(steps, scores, baseline, metric), key=itemgetter(metric))
    else:
        observe = report.observe if report else None
        scores, shared = ranking.score_lists(steps, folds, candidates, events, rules, n, observe)
        records = ranking.summarize(steps, scores, baseline, metric)
        records.sort(key=itemgetter(metric), reverse=True)
    if report:
        report.measure(steps, scores, metric)
    return [record | shared | {"task": request.task, "baseline": baseline.label} for record in records]


def _with_references(
    steps: Runner,
    session: Session,
    store: Store,
    request: Request,
    chosen: list[Candidate],
    events: EventSettings,
) -> tuple[list[Candidate], Candidate]:
    """All that is judged: `chosen`, other tools' lists, the task's usual baseline, and --baseline. And the baseline."""
    popular = configure(session, store, "popular")

    def unfitted(name: str, lists: Relation | None = None) -> Candidate:
        return Candidate(Model(name, NoSettings(), events, popular.resolve), lists=lists)

    usual = unfitted(rating.BASELINE) if request.task == "rating" else Candidate(popular)
    found = {each.label: each for each in chosen if each.label != "popular"}
    for source in request.lists:
        name = given.name_of_lists(source, [*found, usual.label])
        found[name] = unfitted(name, given.read_lists(steps, store, source, request.reading))
    found[usual.label] = usual
    name = request.baseline or usual.label
    if name not in found and Path(name).name in found:
        name = Path(name).name
    if name not in found:
        found[name] = Candidate(configure(session, store, name))
    return list(found.values()), found[name]


def _checked(request: Request) -> Request:
    if request.task not in get_args(Task):
        raise unknown("task", request.task, get_args(Task))
    if request.metric and request.metric not in METRICS[request.task]:
        raise unknown(f"{request.task} metric", request.metric, METRICS[request.task])
    if request.test and replace(request.split, seed=None) != Split():
        raise SqlrecError("--test takes the place of a split. Leave out --split and its options, or --test.")
    for option in ("histories", "lists"):
        if getattr(request, option) and request.task != "ranking":
            raise SqlrecError(f"--{option} goes with --task ranking, not {request.task}.")
    if request.histories and not request.test:
        raise SqlrecError("--histories needs --test: the file of what those users did next.")
    if request.lists and not request.test and (not request.split.cut or (request.split.folds or 1) > 1):
        raise SqlrecError(
            "--lists needs --test or one --cut, since the other tool must not have seen the test events. "
            "Make its lists from the events before a date, and give that date as --cut."
        )
    if request.cart_size is not None and (
        request.task != "cart" or not 1 <= request.cart_size <= LARGEST_CART
    ):
        raise SqlrecError(f"--cart-size goes with --task cart, and is from 1 to {LARGEST_CART}.")
    return replace(request, settings=by_field_name(request.settings), split=checked(request.split))


def _rules(session: Session, store: Store, candidates: list[Candidate], repeats: bool | None) -> Rules:
    """One set of rules for all, since it decides what is a hit."""
    rules = session.current_rules(store)
    if repeats is None and all(candidate.model.repeats != rules.repeats for candidate in candidates):
        repeats = not rules.repeats
    return rules.with_repeats(repeats)


def _what_is_a_hit(session: Session, store: Store, chosen: list[Candidate]) -> EventSettings:
    """[events] decides. A model's own settings, even those of `popular`, would let it choose an easier test."""
    events = parse(EventSettings, session.current_events(store), "[events]")
    # Where every model is told the same about what a dislike is, so is the test.
    thresholds = {candidate.model.events.like_threshold for candidate in chosen}
    if len(thresholds) == 1 and None not in thresholds:
        return replace(events, like_threshold=thresholds.pop())
    return events


def _folds(
    steps: Runner,
    store: Store,
    source: Source,
    dated_follows: Relation | None,
    request: Request,
    events: EventSettings,
    rules: Rules,
) -> Iterable[Fold]:
    cart_size = (request.cart_size or DEFAULT_CART_SIZE) if request.task == "cart" else None
    if request.test:
        return [
            given.fold(
                steps, store, source, request.test, request.histories, request.reading, events, cart_size
            )
        ]
    if cart_size:
        return cart_folds(steps, source, request.split, events, cart_size)
    return make_folds(steps, source, request.split, events, rules.repeats, dated_follows, hide=rules.hide)
