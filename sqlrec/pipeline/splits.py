"""A split turns one source into folds: a source to learn from, and the events that were held out."""

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime

from sqlrec import settings
from sqlrec.config import EventSettings
from sqlrec.dialects import Sql
from sqlrec.errors import SqlrecError
from sqlrec.execution.steps import Steps
from sqlrec.pipeline.dates import seconds_of
from sqlrec.pipeline.source import Source, how_to_add_events
from sqlrec.pipeline.split_options import DEFAULT_FOLDS, DEFAULT_SHARE, Split

log = logging.getLogger("sqlrec")

#: The splits that each option belongs to. Without --split, an option chooses the first.
BELONGS_TO = {
    "cut": ["time"],
    "last": ["last"],
    "folds": ["kfold", "random"],
    "test_share": ["time", "random"],
}


@dataclass(frozen=True)
class Fold:
    train: Source
    #: With the columns of `events`.
    test: Sql
    #: The whole split in words, such as "time, from 2026-03-01 00:00:00".
    description: str


class EmptyFold(SqlrecError):
    """A fold holds out nothing that can be scored."""


def score_folds(steps: Steps, folds: Iterable[Fold], score: Callable[[Fold], None]) -> str:
    """Call `score` on each fold, and give the split in words. Only if all are empty is that an error."""
    description, empty = None, []
    for fold in folds:
        try:
            with steps.temporary():
                score(fold)
            description = fold.description
        except EmptyFold as error:
            empty.append(error)
    if description is None:
        raise empty[0]
    if empty:
        log.info(f"{len(empty):,} fold(s) hold out nothing to score. The results are over the others.")
    return description


def checked(split: Split) -> Split:
    """`split` with the kind that its other options imply, if they go together."""
    split = settings.parse(Split, asdict(split), "evaluate")
    given = [option for option in BELONGS_TO if getattr(split, option) is not None]
    if split.split is None and set(given) - {"test_share"}:
        shared = [kind for kind in BELONGS_TO[given[0]] if all(kind in BELONGS_TO[each] for each in given)]
        split = replace(split, split=(shared or BELONGS_TO[given[0]])[0])  # type: ignore[arg-type]
    for option in given:
        if split.split and split.split not in BELONGS_TO[option]:
            kinds = " or ".join(BELONGS_TO[option])
            raise SqlrecError(f"--{option.replace('_', '-')} goes with --split {kinds}, not {split.split}.")
    if split.cut and split.test_share:
        raise SqlrecError("--cut and --test-share both place the cut. Give one of them.")
    if split.split == "kfold" and split.folds == 1:
        raise SqlrecError("--split kfold needs --folds 2 or more. For one split, use --split random.")
    return split


def make_folds(
    steps: Steps,
    source: Source,
    split: Split,
    events: EventSettings,
    repeats: bool = False,
    dated_follows: Sql | None = None,
) -> Iterator[Fold]:
    """The folds of a `checked` split. `dated_follows` has the columns of follows, timestamp and active."""
    counts = steps.rows("interactions/shape", events=source.events).records()[0]
    if not counts["events"]:
        raise SqlrecError(f"There are no events to evaluate on. {how_to_add_events(steps.dialect)}")
    kind, has_baskets = split.split, bool(counts["has_basket"])
    if not counts["has_user"]:
        if kind in ("time", "last"):
            raise SqlrecError(f"--split {kind} needs users, and these events have none. Use --split random.")
        log.info("The events have no users, so each basket stands for one: the test is to complete it.")
        source = replace(
            source,
            events=steps.view("baskets", "interactions/basket_events", events=source.events, shared=None),
        )
        kind, has_baskets = kind or "random", False
    if kind in ("time", "last") and not counts["has_time"]:
        raise SqlrecError(f"--split {kind} needs times, and these events have none. Use --split random.")

    if kind in ("time", "last") or (kind is None and 2 * counts["has_time"] > counts["events"]):
        moments = steps.table(
            "moments", "evaluation/split/moments", events=source.events, has_baskets=has_baskets
        )
        fold = _by_last(steps, source, moments, split, repeats) if kind == "last" else None
        if fold := fold or _by_time(steps, source, moments, split, dated_follows):
            if split.seed is not None:
                log.info("--seed changes nothing here, since a split by time leaves nothing to chance.")
            if untimed := counts["events"] - counts["has_time"]:
                log.warning(f"{untimed:,} events have no time. They count as earlier than the rest.")
            yield fold
            return
        if kind:
            raise SqlrecError("All the events are at one time, so no cut divides them. Use --split random.")
    if repeats and not has_baskets:
        log.warning("A random split holds out all of a user's events on an item, so no repeat can be a hit.")
    yield from _by_chance(steps, source, split, events, whole_baskets=repeats and has_baskets)


def _by_time(
    steps: Steps, source: Source, moments: Sql, split: Split, dated_follows: Sql | None
) -> Fold | None:
    if split.cut:
        cut = _seconds(split.cut)
    else:
        share = split.test_share or DEFAULT_SHARE
        cut = steps.rows("evaluation/split/cut", moments=moments, share=share).values[0][0]
    if cut is None:
        return None
    if dated_follows:
        follows = steps.view("follows", "evaluation/split/follows", links=dated_follows, cut=cut)
        source = replace(source, follows=follows)
    marked = steps.view("marked", "evaluation/split/by_time", moments=moments, cut=cut)
    when = datetime.fromtimestamp(float(cut), UTC).replace(tzinfo=None)
    return _fold(steps, source, marked, f"time, from {when}", [])


def _by_last(steps: Steps, source: Source, moments: Sql, split: Split, repeats: bool) -> Fold:
    last = split.last or 1
    marked = steps.table("marked", "evaluation/split/by_last", moments=moments, last=last, repeats=repeats)
    steps.free(moments)
    return _fold(steps, source, marked, f"last {last} of each user", [])


def _by_chance(
    steps: Steps, source: Source, split: Split, events: EventSettings, whole_baskets: bool
) -> Iterator[Fold]:
    share, seed = split.test_share or DEFAULT_SHARE, split.seed or 0
    # These are about a whole profile or item, so chance must not hide them from either side.
    commands = events.deletes_user + events.withdraws_item

    def mark(salt: str, folds: int | None) -> Sql:
        return steps.table(
            "marked",
            "evaluation/split/by_chance",
            events=source.events,
            seed=salt,
            share=share,
            folds=folds,
            whole_baskets=whole_baskets,
        )

    if split.split == "kfold":
        folds = split.folds or DEFAULT_FOLDS
        marked = mark(str(seed), folds)
        for part in range(1, folds + 1):
            yield _fold(steps, source, marked, f"{folds} folds, seed {seed}", commands, part)
        return
    times = split.folds or 1
    repeated = f", {times} times" if times > 1 else ""
    for repeat in range(times):
        marked = mark(f"{seed}.{repeat}", None)
        yield _fold(
            steps,
            source,
            marked,
            f"random {share * 100:g}% of each user{repeated}, seed {seed}",
            commands,
        )
        steps.free(marked)


def _fold(
    steps: Steps, source: Source, marked: Sql, description: str, on_both_sides: list[str], part: int = 1
) -> Fold:
    train, test = (
        steps.view(
            name,
            "evaluation/split/side",
            marked=marked,
            part=part,
            held_out=name == "test",
            on_both_sides=on_both_sides,
        )
        for name in ("train", "test")
    )
    if not steps.count(train):
        raise SqlrecError(f"The split ({description}) leaves nothing to learn from. Hold out less.")
    return Fold(replace(source, events=train), test, description)


def _seconds(written: str) -> float:
    try:
        return seconds_of(written)
    except (ValueError, OverflowError):
        raise SqlrecError(
            f'--cut must be like 2026-03-01 or "2026-03-01 18:30:00", not "{written}".'
        ) from None
