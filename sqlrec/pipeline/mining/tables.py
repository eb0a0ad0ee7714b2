"""Every step from events to the results `itemsets` and `rules`, whether it is run or only printed."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sqlrec import settings
from sqlrec.config import EventSettings, Rules
from sqlrec.errors import SqlrecError
from sqlrec.execution.steps import Steps
from sqlrec.pipeline.interactions import Data, prepare
from sqlrec.pipeline.mining.lattice import Lattice
from sqlrec.pipeline.mining.levels import Apriori, Levels, threshold_of
from sqlrec.pipeline.mining.settings import CountBy, RuleFilters, Search, check
from sqlrec.pipeline.source import Source
from sqlrec.relations import Statement

log = logging.getLogger("sqlrec")


def script_steps(
    steps: Steps,
    source: Source,
    search: Search,
    rules: RuleFilters | None = None,
    events: Mapping[str, Any] | None = None,
    excluded_users: tuple[str, ...] = (),
) -> dict[str, Statement]:
    """Unroll the levels without looking at data. Returns the SELECT of each result, by name."""
    check(search, rules)
    if not search.max_length:
        raise SqlrecError("A script has a fixed number of steps, so it needs --max-length.")
    data = transactions(steps, source, search, events or {}, excluded_users)
    threshold = threshold_of(steps, data, search.min_support, search.min_count)
    return selects(steps, source, data, search, rules, Apriori(steps, data, search, threshold).run())


def transaction_unit(steps: Steps, source: Source, wanted: CountBy | None) -> CountBy:
    """Baskets where the events have them, unless the user chose."""
    has_baskets = source.shape.basket
    if found := steps.peek("interactions/shape", events=source.events):
        counts = found.first
        has_baskets = bool(counts["has_basket"])
        if wanted == "users" and counts["events"] and not counts["has_user"]:
            raise SqlrecError("The events have no users to count by. Name their column with --user-column.")
        loose = counts["events"] - counts["has_basket"]
        if has_baskets and not wanted and counts["has_user"] and loose:
            log.warning(
                f"{loose:,} events are in no basket, and are left out. To count them, count by users."
            )
    return wanted or ("baskets" if has_baskets else "users")


def transactions(
    steps: Steps, source: Source, search: Search, events: Mapping[str, Any], excluded_users: tuple[str, ...]
) -> Data:
    """`events` is [events] as written."""
    parsed = settings.parse(EventSettings, events, "[events]")
    written = parsed.count_by if {"count_by", "count-by"} & set(events) else None
    unit = transaction_unit(steps, source, search.count_by or written)
    # An item is in a transaction or it is not, so what it weighs is of no use.
    parsed = replace(parsed, count_by=unit, weighting="presence", half_life_days=None)
    return prepare(
        steps, Source(source.events, source.shape), parsed, Rules(exclude_users=list(excluded_users))
    )


def selects(
    steps: Steps, source: Source, data: Data, search: Search, filters: RuleFilters | None, levels: Levels
) -> dict[str, Statement]:
    lattice = Lattice(steps, data, search, levels)
    measured = filters and lattice.rules(filters)
    spelled = lattice.spelled(source if filters else None)
    itemsets = steps.render(
        "mining/itemsets", spelled=spelled, chosen=lattice.chosen(), population=data.population
    )
    if not measured:
        return {"itemsets": itemsets}
    return {"itemsets": itemsets, "rules": steps.render("mining/rules", measured=measured, spelled=spelled)}
