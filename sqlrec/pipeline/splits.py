"""A split turns one source into folds: a source to learn from, and the events that were held out."""

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from math import floor
from typing import Any

from sqlrec.config import EventSettings, Hide
from sqlrec.errors import SqlrecError
from sqlrec.execution.steps import Steps
from sqlrec.pipeline.roles import target_types, types_of
from sqlrec.pipeline.source import Shape, Source, how_to_add_events
from sqlrec.pipeline.split_options import (
    DEFAULT_CART_SIZE,
    DEFAULT_FOLDS,
    DEFAULT_SHARE,
    Split,
    cut_of,
    horizon_of,
)
from sqlrec.relations import Relation

log = logging.getLogger("sqlrec")


@dataclass(frozen=True)
class Fold:
    train: Source
    #: With the columns of `events`.
    test: Relation
    #: The whole split in words, such as "time, from 2026-03-01 00:00:00".
    description: str
    #: Events of users or sessions that `train` does not have. If given, lists are made from these alone.
    histories: Relation | None = None
    #: If given, each basket of `test` is judged: this many of its items are a cart, and the rest are to be found.
    cart_size: int | None = None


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


def make_folds(
    steps: Steps,
    source: Source,
    split: Split,
    events: EventSettings,
    repeats: bool = False,
    dated_follows: Relation | None = None,
    of_baskets: bool = False,
    hide: Hide = "target",
) -> Iterator[Fold]:
    """The folds of a `checked` split. `dated_follows` has the columns of follows, timestamp and active.

    With `of_baskets`, the test is made of whole baskets, and it does not matter whether they have users.
    """
    counts = steps.rows("interactions/shape", events=source.events).first
    if not counts["events"]:
        raise SqlrecError(f"There are no events to evaluate on. {how_to_add_events(steps.dialect)}")
    kind, has_baskets = split.split, bool(counts["has_basket"])
    if of_baskets and not has_baskets:
        raise SqlrecError(
            "--task cart needs baskets, and these events have none. Name their column with --basket-column."
        )
    if not counts["has_user"] and (kind == "last" or (kind == "time" and not of_baskets)):
        raise SqlrecError(f"--split {kind} needs users, and these events have none. Use --split random.")
    if not counts["has_user"] and not of_baskets:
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
        if kind == "last":
            folds = [_by_last(steps, source, moments, split, repeats)]
        else:
            windows = _windows(steps, source, moments, split, events)
            folds = [
                _by_time(steps, source, moments, window, _in_words(windows[0], split), dated_follows)
                for window in windows
            ]
        if folds:
            if split.seed is not None:
                log.info("--seed changes nothing here, since a split by time leaves nothing to chance.")
            if untimed := counts["events"] - counts["has_time"]:
                log.warning(f"{untimed:,} events have no time. They count as earlier than the rest.")
            yield from folds
            return
        if kind:
            raise SqlrecError("All the events are at one time, so no cut divides them. Use --split random.")
    if repeats and not has_baskets:
        log.warning("A random split holds out all of a user's events on an item, so no repeat can be a hit.")
    template, whole_baskets = "by_basket" if of_baskets else "by_chance", repeats and has_baskets
    # With times, the views that followed a held-out purchase would give it away.
    if counts["has_event"] and not (counts["has_time"] or of_baskets or whole_baskets):
        types = types_of(steps, source.whole or source.events, events, True)
        if target_types(steps, types):
            yield from _by_chance(
                steps, source, split, events, "by_target", types=types, keeps_steps=hide == "target"
            )
            return
    yield from _by_chance(steps, source, split, events, template, whole_baskets=whole_baskets)


def cart_folds(
    steps: Steps, source: Source, split: Split, events: EventSettings, cart_size: int = DEFAULT_CART_SIZE
) -> Iterator[Fold]:
    """Folds that test how well a model completes baskets that it has not learned from."""
    for fold in make_folds(steps, source, split, events, repeats=True, of_baskets=True):
        yield replace(fold, cart_size=cart_size)


@dataclass(frozen=True)
class _Window:
    """The time that a fold tests on, in seconds since 1970."""

    cut: float
    end: float | None = None


def newest_time(steps: Steps, source: Source, events: EventSettings) -> float | None:
    """The present as a build takes it, in seconds since 1970."""
    facts = steps.rows("interactions/facts", events=source.events, shape=Shape(rating=False), settings=events)
    latest: float | None = facts.first["latest"]
    return latest


def _windows(
    steps: Steps, source: Source, moments: Relation, split: Split, events: EventSettings
) -> list[_Window]:
    cut = cut_of(split.cut) if split.cut else None
    if split.horizon is None:
        if cut is None:
            share = split.test_share or DEFAULT_SHARE
            cut = steps.rows("evaluation/split/cut", moments=moments, share=share).value
        return [] if cut is None else [_Window(float(cut))]
    horizon, folds = horizon_of(split.horizon), split.folds or 1
    if cut is None:
        # A window leaves out its end, and the last one must hold the newest event.
        cut = floor(newest_time(steps, source, events) or 0) + 1 - folds * horizon
    return [_Window(cut + fold * horizon, cut + (fold + 1) * horizon) for fold in range(folds)]


def _by_time(
    steps: Steps,
    source: Source,
    moments: Relation,
    window: _Window,
    description: str,
    dated_follows: Relation | None,
) -> Fold:
    if dated_follows:
        follows = steps.view("follows", "evaluation/split/follows", links=dated_follows, cut=window.cut)
        source = replace(source, follows=follows)
    if window.end is not None:
        moments = steps.view("before", "evaluation/split/before", moments=moments, end=window.end)
    marked = steps.view("marked", "evaluation/split/by_time", moments=moments, cut=window.cut)
    return _fold(steps, source, marked, description, [])


def _in_words(first: _Window, split: Split) -> str:
    try:
        start = datetime.fromtimestamp(first.cut, UTC).replace(tzinfo=None)
    except (ValueError, OverflowError):
        raise SqlrecError("The folds would start before the year 1. Use a shorter --horizon.") from None
    if split.horizon is None:
        return f"time, from {start}"
    return f"time, {split.folds or 1} fold(s) of {split.horizon} from {start}"


def _by_last(steps: Steps, source: Source, moments: Relation, split: Split, repeats: bool) -> Fold:
    last = split.last or 1
    marked = steps.table("marked", "evaluation/split/by_last", moments=moments, last=last, repeats=repeats)
    steps.free(moments)
    return _fold(steps, source, marked, f"last {last} of each user", [])


def _by_chance(
    steps: Steps, source: Source, split: Split, events: EventSettings, template: str, **params: Any
) -> Iterator[Fold]:
    share, seed = split.test_share or DEFAULT_SHARE, split.seed or 0
    # These are about a whole profile or item, so chance must not hide them from either side.
    commands = events.deletes_user + events.withdraws_item

    def mark(salt: str, folds: int | None) -> Relation:
        return steps.table(
            "marked",
            f"evaluation/split/{template}",
            events=source.events,
            seed=salt,
            share=share,
            folds=folds,
            **params,
        )

    if split.split == "kfold":
        folds = split.folds or DEFAULT_FOLDS
        marked = mark(str(seed), folds)
        for part in range(1, folds + 1):
            yield _fold(steps, source, marked, f"{folds} folds, seed {seed}", commands, part)
        return
    times = split.folds or 1
    repeated = f", {times} times" if times > 1 else ""
    whole = {"by_basket": "the baskets", "by_target": "each user's targets"}.get(template, "each user")
    for repeat in range(times):
        marked = mark(f"{seed}.{repeat}", None)
        yield _fold(
            steps,
            source,
            marked,
            f"random {share * 100:g}% of {whole}{repeated}, seed {seed}",
            commands,
        )
        steps.free(marked)


def _fold(
    steps: Steps, source: Source, marked: Relation, description: str, on_both_sides: list[str], part: int = 1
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
    return Fold(source.part(train), test, description)
