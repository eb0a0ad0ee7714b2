"""From a fitted model to finished lists: the one eligibility step, the model's ranking, and the fallback."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from sqlrec.config import Rules
from sqlrec.errors import EngineError, SqlrecError, unknown
from sqlrec.execution.product import TopK
from sqlrec.execution.steps import Steps
from sqlrec.pipeline.encoding import Encoding
from sqlrec.pipeline.interactions import Data, UserBatch, without_users
from sqlrec.pipeline.model import Fitted, Model
from sqlrec.pipeline.neighbors import among
from sqlrec.pipeline.popularity import every_item, rank_popular
from sqlrec.pipeline.source import Source
from sqlrec.placement import LONGEST_LIST
from sqlrec.relations import Relation

log = logging.getLogger("sqlrec")

DEFAULT_LENGTH = 10


@dataclass(frozen=True)
class Lists:
    #: What the model itself gave: (user_key, item_key, rank, score), and source if the model names it.
    ranked: Relation
    #: The popular items after it: (user_key, item_key, rank).
    fills: Relation | None


def check_length(n: int) -> int:
    if not (hasattr(n, "__index__") and 1 <= n <= LONGEST_LIST):
        raise SqlrecError(f"-n must be a whole number from 1 to {LONGEST_LIST:,}, not {n!r}.")
    return int(n)


@contextmanager
def blaming_rules(source: Source, rules: Rules, where: str | None) -> Iterator[None]:
    """Name the user's own SQL if the block, which runs it, fails."""
    try:
        yield
    except EngineError as error:
        written = {"--where": where, "[rules] where =": rules.where, "[rules] boost =": rules.boost}
        if not (suspects := [f"{name} {text}" for name, text in written.items() if text]):
            raise
        columns = (
            ", ".join(dict(source.catalog_columns))
            or "item_id (load more with `sqlrec load FILE --as items`)"
        )
        raise SqlrecError(
            f"{' or '.join(suspects)} failed. {error.cause} The items' columns are: {columns}."
        ) from error


def item_rules(
    steps: Steps, source: Source, encoding: Encoding, rules: Rules, where: str | None = None
) -> TopK:
    """The part of eligibility that is the same for everyone, as a cut that keeps any number."""
    conditions = [steps.dialect.verbatim(condition) for condition in (rules.where, where) if condition]
    available = source.catalog_column("available")
    category = source.catalog_column(rules.category_column) if rules.max_per_category else None
    if rules.max_per_category and not category:
        raise unknown("category_column", rules.category_column, dict(source.catalog_columns))
    if not (
        conditions
        or available
        or category
        or rules.boost
        or rules.exclude_items
        or encoding.settings.withdraws_item
    ):
        return TopK(None)
    boost = steps.dialect.verbatim(rules.boost) if rules.boost else None
    if rules.boost and (column := source.catalog_column(rules.boost)):
        boost = steps.dialect.identifier(column)
    with blaming_rules(source, rules, where):
        allowed = steps.table(
            "allowed",
            "lists/allowed",
            items=encoding.items,
            catalog=source.catalog,
            events=source.events,
            withdrawals=encoding.settings.withdraws_item,
            excluded=rules.exclude_items,
            conditions=conditions,
            available=available,
            category=category,
            boost=boost,
        )
    return TopK(None, allowed=allowed, boosted=bool(boost), per_category=rules.max_per_category)


def eligibility(
    steps: Steps, source: Source, batch: UserBatch, rules: Rules, n: int, where: str | None = None
) -> TopK:
    """What these users' lists may hold."""
    excluded = hidden(steps, source, batch, rules)
    return replace(
        item_rules(steps, source, batch.encoding, rules, where), k=check_length(n), excluded=excluded
    )


def hidden(steps: Steps, source: Source, batch: UserBatch, rules: Rules) -> Relation | None:
    """(user_key, item_key): what these users' own events keep out of their lists."""
    encoding, facts = batch.encoding, None
    # All that is in a cart is hidden, so it needs no events.
    by_target = encoding.typed and rules.hide == "target" and batch.events is not None
    if rules.repeats:
        if "liked" not in encoding.extras:
            return None
    elif rules.repeat_after_days is not None:
        facts = present(steps, source, encoding)
    elif not by_target:
        return batch.seen
    return steps.view(
        "hidden",
        "lists/hidden",
        seen=batch.seen,
        by_target=by_target and encoding.shape.time,
        repeats=rules.repeats,
        facts=facts,
        days=rules.repeat_after_days,
    )


def with_fallback(steps: Steps, model: Model, fitted: Fitted, data: Data, batch: UserBatch) -> UserBatch:
    """`batch`, with what fills the lists of a model that was just fitted to `data`."""
    filled = replace(batch, encoding=replace(batch.encoding, fallback=model.fallback(steps, fitted, data)))
    filled.cache.update(batch.cache)
    return filled


def present(steps: Steps, source: Source, encoding: Encoding) -> Relation:
    """One row: (latest), the time of the newest event, which may have been loaded after the model was fitted."""
    events = without_users(steps, encoding.in_effect(steps, source.events), encoding.crawlers)
    shape = replace(encoding.shape, rating=False)
    return steps.table("now", "interactions/facts", events=events, shape=shape, settings=encoding.settings)


def narrowed(steps: Steps, top_k: TopK, encoding: Encoding, kept: Relation) -> TopK:
    """`top_k`, allowing no item but the (item_key) of `kept`."""
    allowed = steps.table(
        "narrowed", "lists/narrowed", allowed=top_k.allowed, items=encoding.items, kept=kept
    )
    return replace(top_k, allowed=allowed)


def make_lists(steps: Steps, model: Model, fitted: Fitted, batch: UserBatch, top_k: TopK) -> Lists:
    ranked = model.rank(steps, fitted, batch, top_k)
    return Lists(ranked, fill(steps, ranked, batch, top_k))


def fill(steps: Steps, ranked: Relation, batch: UserBatch, top_k: TopK) -> Relation:
    """Popular items for the users whose lists in `ranked` are short."""
    short = steps.table("short_lists", "lists/short", users=batch.users, ranked=ranked, n=top_k.k)
    if top_k.excluded and steps.can.copies_exclusions:
        # Few lists are short, and a product would go through everyone's pairs.
        pairs = steps.columns("excluded", top_k.excluded, user_key="user_key", item_key="item_key")
        top_k = replace(top_k, excluded=among(steps, pairs, "user_key", short))
    items = every_item(steps, batch.encoding.items, batch.encoding.fallback)
    popular = rank_popular(steps.within("fallback"), items, short, top_k, with_unused=True)
    return steps.table("fills", "lists/fills", ranked=ranked, short=short, popular=popular, top_k=top_k)


def labelled(steps: Steps, model: Model, lists: Lists, explained: bool = False) -> Relation:
    """(user_key, item_key, rank, score, source), and reason if the model's rows are `explained`."""
    return steps.view(
        "lists",
        "lists/labelled",
        ranked=lists.ranked,
        fills=lists.fills,
        source=model.source,
        explained=explained,
    )


def followed_by(
    steps: Steps, first: Relation | None, second: Relation, top_k: TopK, most: int | None = None
) -> Relation:
    """Each list of `first`, and then at `most` so many rows of `second`. All are as `labelled` gives them."""
    return steps.table("followed", "lists/followed", first=first, second=second, top_k=top_k, most=most)


def with_reasons(
    steps: Steps,
    model: Model,
    fitted: Fitted,
    batch: UserBatch,
    lists: Relation,
    top_k: TopK,
    known_users: Relation | None,
) -> Relation:
    """`lists` with the columns reason and reason_key, which is an item's. Without `known_users`, both are null."""
    if not known_users:
        return steps.view("explained", "lists/reasons", lists=lists, main=None)
    scored = steps.view("scored", "lists/scored", lists=lists)
    if not (main := steps.finds_causes() and model.main_causes(steps, fitted, batch, scored)):
        causes = model.leading_causes(steps, fitted, batch, scored, top_k)
        main = steps.table("main_causes", "lists/main_causes", causes=causes)
    tables = {"items": batch.encoding.items, "users": known_users}
    return steps.view("explained", "lists/reasons", lists=lists, main=main, tables=tables)


def affords_reasons(steps: Steps, model: Model, batch: UserBatch, rules: Rules, n: int) -> bool:
    """Whether a whole batch's lists get reasons. A compiled script has them only if the rules ask."""
    if rules.reasons is not None:
        return rules.reasons
    if (pairs := steps.known_count(batch.history)) and pairs * n > model.pairs_for_reasons:
        log.info(
            "At this size `reason` is left empty, to save time. To fill it, set reasons = true under [rules]."
        )
        return False
    return pairs is not None
