"""What `auto` holds out to learn its blends from: the question that is most like the log's real use."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, replace
from math import ceil

from sqlrec.config import EVERY_TYPE, Rules
from sqlrec.errors import EngineError, SqlrecError
from sqlrec.execution.product import TopK
from sqlrec.execution.steps import Steps
from sqlrec.models.auto.survey import Survey
from sqlrec.pipeline.interactions import Data, UserBatch, without_users
from sqlrec.pipeline.lists import hidden
from sqlrec.pipeline.model import Model
from sqlrec.pipeline.source import Source
from sqlrec.pipeline.split_options import DEFAULT_CART_SIZE, Split
from sqlrec.pipeline.splits import Fold, make_folds
from sqlrec.pipeline.trial import Training, Trial

LEAST_INTERACTIONS = 5_000
LEAST_USERS = 200
MOST_USERS = 8_000
MOST_CARTS = 3_000
MOST_EVENTS = 1_500_000
TIME_SHARE = 0.12
WIDE_TIME_SHARE = 0.3
RANDOM_SHARE = 0.15
MOST_LAST_STEPS = 5
LONGEST_JUDGED = 50
#: A week has every weekday. A quiet site needs three to find enough users.
ROLLING_FOLDS = (7, 21)


@dataclass(frozen=True)
class Exam:
    """A trial, narrowed to the users or carts that a blend is learned from."""

    trial: Trial
    batch: UserBatch
    #: The blend is learned on what users have not touched. Lists as they are served may hold the rest.
    top_k: TopK
    served: TopK
    users: int

    @property
    def data(self) -> Data:
        return self.trial.data


@dataclass(frozen=True)
class Validation:
    #: One for each fold.
    exams: list[Exam]
    #: The held-out baskets of the same folds, if there are enough.
    carts: list[Exam]
    #: In words.
    split: str
    #: False if too few users reached the target, so that every positive event is a hit.
    of_target: bool


@dataclass(frozen=True)
class _Question:
    split: Split
    #: Ask for the next step of sessions that begin after the cut, and not for what known users do.
    of_sessions: bool = False
    of_target: bool = True


@contextmanager
def validation(steps: Steps, data: Data, model: Model, found: Survey) -> Iterator[Validation | None]:
    """The first question that leaves enough users to tell blends apart. Its tables last through the block."""
    if found.interactions >= LEAST_INTERACTIONS:
        with steps.temporary():
            source = _sampled(steps, data)
            for question in _questions(data, model, found, steps.count(source.events)):
                with steps.temporary():
                    if held_out := _hold_out(steps, source, question, data, model, found):
                        yield held_out
                        return
    yield None


def obstacle(data: Data, model: Model, found: Survey) -> str:
    """Why there was no validation."""
    if not any(_questions(data, model, found)):
        return "with --repeats, it takes times or baskets to tell that an item came back"
    return f"it takes {LEAST_INTERACTIONS:,} interactions, and {LEAST_USERS} users with something to hold out"


def _questions(data: Data, model: Model, found: Survey, events: int = 1) -> Iterator[_Question]:
    usual = list(_usual_questions(data, model, found, events))
    if "funnel" not in found.parts:
        yield from usual
        return
    if "latest" in found.parts:
        # Only a cut in time shows how long ago an item was touched, so look further back for users.
        yield from (question for question in usual if question.split.split == "time")
        yield _Question(Split("time", WIDE_TIME_SHARE))
    else:
        yield from usual
    yield from (replace(question, of_target=False) for question in usual)


def _usual_questions(data: Data, model: Model, found: Survey, events: int) -> Iterator[_Question]:
    if "sessions" in found.parts:
        yield _Question(Split("time", TIME_SHARE), of_sessions=True)
    if "latest" in found.parts:
        if days := found.horizon_days:
            # Each fold fits the signals again, and needs events before it.
            most = max(1, min(MOST_EVENTS // events, int(found.mean_age_days / days)))
            for folds in sorted({min(folds, most) for folds in ROLLING_FOLDS}):
                yield _Question(Split("time", horizon=f"{days:g}d", folds=folds))
        yield _Question(Split("time", TIME_SHARE))
        last = max(1, min(round(TIME_SHARE * found.interactions / found.users), MOST_LAST_STEPS))
        yield _Question(Split("last", last=last))
    # Without baskets, a random split could never show that a repeat is a hit.
    if not model.repeats or data.encoding.shape.basket:
        yield _Question(Split("random", RANDOM_SHARE))


def _sampled(steps: Steps, data: Data) -> Source:
    source = data.source
    if data.crawlers and not data.by_baskets:
        # Its events would move the cuts.
        source = source.part(without_users(steps, source.events, data.crawlers))
    if (stride := ceil(steps.count(source.events) / MOST_EVENTS)) <= 1:
        return source
    sampled = steps.table(
        "sampled_events",
        "models/auto/sampled_events",
        events=source.events,
        users=data.everyone.users,
        has_users=source.shape.user,
        stride=stride,
    )
    return source.part(sampled)


def _hold_out(
    steps: Steps, source: Source, question: _Question, data: Data, model: Model, found: Survey
) -> Validation | None:
    if not question.of_target:
        model = replace(model, events=replace(model.events, target=EVERY_TYPE))
    rules = Rules(hide=model.hide, repeats=model.repeats, exclude_users=list(data.encoding.excluded_users))
    split, count = question.split, question.split.folds or 1
    folds, exams, carts = (
        make_folds(steps, source, split, model.events, model.repeats, hide=model.hide),
        [],
        [],
    )
    for _ in range(count):
        with _unless_empty():
            if (fold := next(folds, None)) is None:
                break
            training = Training(steps, _next_steps(steps, fold) if question.of_sessions else fold, rules)
            exams += _exam(steps, training, model, MOST_USERS // count)
            if "together" in found.parts:
                of_carts = copy(training)
                of_carts.fold = replace(fold, cart_size=DEFAULT_CART_SIZE)
                carts += _exam(steps, of_carts, model, MOST_CARTS // count)
    if sum(exam.users for exam in exams) < LEAST_USERS:
        return None
    has_carts = sum(exam.users for exam in carts) >= LEAST_USERS
    on_what = "" if question.of_target else "; on every positive event, as too few reached the target"
    return Validation(
        exams, carts if has_carts else [], exams[0].trial.fold.description + on_what, question.of_target
    )


@contextmanager
def _unless_empty() -> Iterator[None]:
    """Go on after a fold that leaves nothing to learn from, or no one to judge."""
    try:
        yield
    except EngineError:
        raise
    except SqlrecError:
        return


def _next_steps(steps: Steps, fold: Fold) -> Fold:
    """Stop the held-out sessions at some of their steps, and hold out what came next."""
    chosen = steps.table(
        "next_steps", "evaluation/split/next_steps", test=fold.test, train=fold.train.events, most=MOST_USERS
    )
    histories, test = (
        steps.table(
            name, "evaluation/split/around_step", next_steps=chosen, events=fold.test, held_out=is_test
        )
        for name, is_test in (("histories", False), ("next", True))
    )
    return Fold(fold.train, test, f"the next step of later sessions; {fold.description}", histories)


def _exam(steps: Steps, training: Training, model: Model, most: int) -> list[Exam]:
    """One exam, or none if nobody who is judged has a history."""
    trial = Trial(steps, training, model.events, min(model.n, LONGEST_JUDGED))
    trial.judged = trial.of_users(steps, trial.judged, trial.sample(steps, most))
    if not (users := steps.count(trial.judged)):
        return []
    batch = trial.batch(steps)
    served = TopK(trial.n, excluded=hidden(steps, trial.data.source, batch, trial.rules))
    top_k = served if trial.rules.repeats else replace(served, excluded=batch.seen)
    return [Exam(trial, batch, top_k, served, users)]
