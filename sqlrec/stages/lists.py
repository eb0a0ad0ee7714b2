"""From a fitted model to finished lists: the one eligibility step, the model's ranking, and the fallback."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from sqlrec.config import Rules
from sqlrec.dialects import Sql
from sqlrec.errors import EngineError, SqlrecError, unknown
from sqlrec.models.base import Fitted, Model
from sqlrec.models.neighbors import among
from sqlrec.models.popular import rank_popular
from sqlrec.stages.interactions import Audience, Coding
from sqlrec.stages.source import Source
from sqlrec.steps.base import Steps
from sqlrec.steps.product import Cut

DEFAULT_LENGTH = 10
LONGEST_LIST = 100_000


@dataclass(frozen=True)
class Lists:
    #: What the model itself gave: (user_key, item_key, rank, score), and source if the model names it.
    ranked: Sql
    #: The popular items after it: (user_key, item_key, rank).
    fills: Sql | None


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
        cause = str(error.__cause__ or error).splitlines()[0]
        raise SqlrecError(
            f"{' or '.join(suspects)} failed. {cause} The items' columns are: {columns}."
        ) from error


def item_rules(steps: Steps, source: Source, coding: Coding, rules: Rules, where: str | None = None) -> Cut:
    """The part of eligibility that is the same for everyone, as a cut that keeps any number."""
    conditions = [Sql(condition) for condition in (rules.where, where) if condition]
    available = source.catalog_column("available")
    category = source.catalog_column(rules.category_column) if rules.max_per_category else None
    if rules.max_per_category and not category:
        raise unknown("category_column", rules.category_column, dict(source.catalog_columns))
    if not (conditions or available or category or rules.boost or coding.settings.withdraws_item):
        return Cut(None)
    boost = rules.boost
    if boost and (column := source.catalog_column(boost)):
        boost = steps.dialect.identifier(column)
    with blaming_rules(source, rules, where):
        allowed = steps.table(
            "allowed",
            "lists/allowed",
            items=coding.items,
            catalog=source.catalog,
            events=source.events,
            withdrawals=coding.settings.withdraws_item,
            conditions=conditions,
            available=available,
            category=category,
            boost=boost and Sql(boost),
        )
    return Cut(None, allowed=allowed, boosted=bool(boost), per_category=rules.max_per_category)


def eligibility(
    steps: Steps, source: Source, audience: Audience, rules: Rules, n: int, where: str | None = None
) -> Cut:
    """What these users' lists may hold."""
    excluded = None if rules.repeats else audience.seen
    if rules.repeat_after_days is not None and not rules.repeats:
        # The window ends at the latest event, which may have been loaded after the model was fitted.
        coding, days = audience.coding, rules.repeat_after_days
        events, shape = coding.in_effect(steps, source.events), replace(coding.shape, rating=False)
        facts = steps.table("now", "interactions/facts", events=events, shape=shape, settings=coding.settings)
        excluded = steps.view("too_recent", "lists/too_recent", seen=audience.seen, facts=facts, days=days)
    return replace(
        item_rules(steps, source, audience.coding, rules, where), k=check_length(n), excluded=excluded
    )


def make_lists(steps: Steps, model: Model, fitted: Fitted, audience: Audience, cut: Cut) -> Lists:
    ranked = model.rank(steps, fitted, audience, cut)
    return Lists(ranked, fill(steps, ranked, audience, cut))


def fill(steps: Steps, ranked: Sql, audience: Audience, cut: Cut) -> Sql:
    """Popular items for the users whose lists in `ranked` are short."""
    short = steps.table("short_lists", "lists/short", users=audience.users, ranked=ranked, n=cut.k)
    if cut.excluded and steps.in_process:
        # Few lists are short, and a product would go through everyone's pairs.
        pairs = steps.columns("excluded", cut.excluded, user_key="user_key", item_key="item_key")
        cut = replace(cut, excluded=among(steps, pairs, "user_key", short))
    popular = rank_popular(steps.within("fallback"), audience.coding.items, short, cut, with_unused=True)
    return steps.table("fills", "lists/fills", ranked=ranked, short=short, popular=popular, cut=cut)


def labelled(steps: Steps, model: Model, lists: Lists) -> Sql:
    """(user_key, item_key, rank, score, source)"""
    source = Sql("ranked.source") if model.names_sources else model.name
    return steps.view("lists", "lists/labelled", ranked=lists.ranked, fills=lists.fills, source=source)
