"""`itemsets` and `rules`: mine, publish, and say what was found."""

import logging
from dataclasses import replace
from typing import Any

from sqlrec.commands.answers.ids import typed_id
from sqlrec.commands.load import loader
from sqlrec.commands.locating import locate, open_source
from sqlrec.commands.session import Session
from sqlrec.dialects import Sql
from sqlrec.errors import SqlrecError
from sqlrec.execution.runner import running
from sqlrec.execution.steps import Steps
from sqlrec.ingest.options import ReadOptions
from sqlrec.pipeline.exclusions import without_items
from sqlrec.pipeline.interactions import Data
from sqlrec.pipeline.mining.levels import Apriori, Levels, threshold_of
from sqlrec.pipeline.mining.settings import Measure, RuleFilters, Search, check
from sqlrec.pipeline.mining.tables import selects, transactions
from sqlrec.pipeline.source import Source
from sqlrec.rows import Rows
from sqlrec.storage.store import Store

log = logging.getLogger("sqlrec")


def mine(
    session: Session,
    sources: list[Any],
    options: ReadOptions,
    search: Search,
    filters: RuleFilters | None = None,
    n: int | None = None,
    sort: Measure = "lift",
) -> Rows:
    """Store the itemsets, and with `filters` the rules. Returns the top `n` of the last, or all of them."""
    check(search, filters)
    if n is not None and n < 1:
        raise SqlrecError(f"-n must be at least 1, not {n}.")
    engine, name = session.engine, "rules" if filters else "itemsets"
    with running(engine, progress=session.progress) as steps:
        store = session.store()
        rules = session.current_rules(store)
        source = without_items(steps, _open(session, steps, store, sources, options), rules.exclude_items)
        excluded = tuple(rules.exclude_users)
        data = transactions(steps, source, search, session.current_events(store), excluded)
        search = replace(search, item=_known(steps, store, data, "--item", search.item))
        filters = filters and replace(
            filters,
            antecedent=_known(steps, store, data, "--antecedent", filters.antecedent),
            consequent=_known(steps, store, data, "--consequent", filters.consequent),
        )
        threshold = threshold_of(steps, data, search.min_support, search.min_count)
        levels = Apriori(steps, data, search, threshold).run()
        results = selects(steps, source, data, search, filters, levels)
        with steps.step("publish"), store.publishing():
            for result, select in results.items():
                store.put_table(result, select)
        stored = {result: engine.count(engine.published(result)) for result in results}
        _report(steps, data, search, levels, steps.read(threshold).value, stored)
    if not filters and store.table("rules"):
        log.info("The table rules is as an earlier run left it. `sqlrec rules` replaces both tables.")
    if n and n < stored[name]:
        log.info(f"These are the top {n:,}. The table {name} has them all.")
    return engine.fetch(
        f"mining/top_{name}", relation=engine.published(name), n=n and min(n, stored[name]), sort=Sql(sort)
    )


def _open(session: Session, steps: Steps, store: Store, sources: list[Any], options: ReadOptions) -> Source:
    if not sources:
        return open_source(steps, store, locate(session, store, options))
    if session.source:
        raise SqlrecError("Give either files or --source, not both.")
    events = loader.stage_events(store.engine, sources, options, store.state)
    if not store.engine.count(events):
        raise SqlrecError("The input has no events to mine.")
    return store.with_catalog(Source(events))


def _known(steps: Steps, store: Store, data: Data, option: str, typed: str | None) -> str | None:
    """The item as it is stored. A mistyped one must not replace the last result with an empty one."""
    if typed is None:
        return None
    item = typed_id(store, "item", typed)
    if not steps.rows("serve/known_items", items=data.items, asked=[item]).values:
        raise SqlrecError(f'No event has the item "{item}". {option} takes an id, as the events spell it.')
    return item


def _report(
    steps: Steps, data: Data, search: Search, levels: Levels, min_count: int, stored: dict[str, int]
) -> None:
    total, unit = int(steps.read(data.population).value), "baskets" if data.by_baskets else "users"
    found = " and ".join(
        f"{count:,} {name.removesuffix('s') if count == 1 else name}" for name, count in stored.items()
    )
    log.info(f"Found {found} in at least {min_count:,} of {total:,} {unit}.")
    threshold = "--min-count" if search.min_support is None else "--min-support"
    if not total:
        log.warning("No event is left after returns, cancellations and the event settings.")
    elif not levels.counts[0]:
        best = steps.rows("mining/best_item", items=data.items).value
        log.warning(
            f"Nothing is frequent. The best support is {best / total:.4g} ({best:,} of {total:,} {unit}). "
            f"Lower {threshold}."
        )
    elif stored.get("rules") == 0 and len(levels.tables) == 1:
        log.warning(f"No two items are frequent together, so there are no rules. Lower {threshold}.")
    elif stored.get("rules") == 0:
        log.warning("No rule passes the filters. Loosen them, starting with --min-confidence.")
    if search.max_length and (levels.cut_short or len(levels.tables) > search.max_length):
        log.warning(
            f"--max-length {search.max_length} ended the search. Longer itemsets may be frequent too."
        )
