"""`recommend` and `similar` on a published copy, which has stored lists and nothing to score with."""

import logging
from collections.abc import Sequence

from sqlrec.commands.answers.context import arm_of
from sqlrec.commands.answers.options import ListOptions
from sqlrec.commands.session import Session
from sqlrec.config import Rules
from sqlrec.dialects import Sql
from sqlrec.engines.duckdb.file import COPY_TABLE
from sqlrec.errors import SqlrecError, unknown
from sqlrec.execution.inline import Inline
from sqlrec.pipeline.lists import DEFAULT_LENGTH, blaming_rules, check_length
from sqlrec.pipeline.source import Source
from sqlrec.relations import ABSENT, Relation, Statement
from sqlrec.rows import Rows
from sqlrec.storage.results import arm_limits
from sqlrec.storage.store import Store

log = logging.getLogger("sqlrec")

#: Each model's list for someone with no events.
NEWCOMERS = "sqlrec_newcomers"


def recommend(
    store: Store, user_ids: list[str], item_ids: list[str], options: ListOptions, has_histories: bool
) -> Rows:
    given = {
        "--user --item": item_ids and user_ids,
        "--histories": has_histories,
        "--where": options.where,
        "--repeats": options.repeats is not None,
    }
    for option in filter(given.get, given):
        raise _needs_history(store, f"`recommend {option}`")
    name, n = _model(store, options.model), _length(options)
    if item_ids:
        return _cart(store, item_ids, options)
    if n and not options.placement and n > (stored := store.state.list_lengths[name]):
        log.warning("This copy holds lists of %d items. For longer ones, publish with `build -n`.", stored)
    found = store.engine.rows(stored_lists(store, user_ids, options))
    rows = found.records()
    for user_id in dict.fromkeys(row["asked_id"] for row in rows if row["user_id"] is None):
        log.warning('This copy has no list for the user "%s". This is the list for newcomers.', user_id)
    rows = [row | {"user_id": row["asked_id"]} if row["user_id"] is None else row for row in rows]
    return Rows(found.columns, [tuple(row.values()) for row in rows]).without("asked_id")


def stored_lists(store: Store, user_ids: Sequence[str], options: ListOptions) -> Statement:
    everyone = store.table("all_recommendations")
    return store.engine.render(
        "snapshot/recommend",
        lists=_placed(store, options, for_items=False) or everyone,
        everyone=everyone,
        newcomers=store.table(NEWCOMERS),
        placement=options.placement,
        users=user_ids,
        model=options.model,
        default=store.state.default_model,
        experiment=arm_limits(store.state.experiment),
        n=options.n,
        titles=titles_of(store),
    )


def _cart(store: Store, item_ids: list[str], options: ListOptions) -> Rows:
    name = _model(store, None)
    if options.placement or options.params or options.model not in (None, name):
        raise _needs_history(store, "a cart with a placement or another model")
    if "recommend_cart" not in store.engine.functions():
        raise SqlrecError("An earlier sqlrec published this copy, without carts. Publish it again.")
    return store.engine.fetch(
        "snapshot/call_cart", items=item_ids, n=options.n or store.state.list_lengths[name]
    )


def similar(
    session: Session,
    store: Store,
    item_id: str | None,
    user_id: str | None,
    options: ListOptions,
    together: bool,
) -> Rows:
    if item_id is None or (user_id is not None and options.placement):
        raise _needs_history(store, "`similar --user`")
    engine, source, where, n = (
        store.engine,
        store.with_catalog(Source(ABSENT)),
        options.where,
        _length(options),
    )
    steps = Inline(engine.dialect)
    if lists := _placed(store, options, for_items=True):
        pairs = steps.view(
            "pairs", "snapshot/placed_items", lists=lists, placement=options.placement, item=item_id, n=n
        )
    else:
        pairs = steps.view(
            "neighbors",
            "snapshot/neighbors",
            pairs=_neighbors(store, together),
            model=_model(store, options.model or (user_id and arm_of(session, store, user_id))),
            has_source="source" in engine.columns(_neighbors(store, together)),
            item=item_id,
            catalog=source.catalog,
            where=where and Sql(where),
            n=n or DEFAULT_LENGTH,
        )
    experiment = arm_limits(store.state.experiment)
    with blaming_rules(source, Rules(), where):
        found = engine.fetch(
            "serve/similar_items", pairs=pairs, titles=titles_of(store), user=user_id, experiment=experiment
        )
    if not found.values and not where:
        least = engine.rows(engine.all_rows(engine.published(COPY_TABLE))).first["min_users"]
        log.warning('This copy has no neighbour of "%s" that at least %d users share.', item_id, least)
    return found


def _neighbors(store: Store, together: bool) -> Relation:
    if not (pairs := store.table("all_bought_together" if together else "all_similar_items")):
        raise SqlrecError("An earlier sqlrec published this copy, without bought_together. Publish it again.")
    return pairs


def _length(options: ListOptions) -> int | None:
    return None if options.n is None else check_length(options.n)


def _placed(store: Store, options: ListOptions, for_items: bool) -> Relation | None:
    """The table of placements' lists, if the question names one."""
    if options.params or (options.placement and (options.model or options.where)):
        raise _needs_history(store, "a placement with other options")
    if not options.placement:
        return None
    lists = store.table("placements")
    if (
        not lists
        or (options.placement, for_items) not in store.engine.fetch("snapshot/placed", lists=lists).values
    ):
        whose = "items" if for_items else "users"
        raise SqlrecError(
            f"This copy has no lists for {whose} under the placement {options.placement}. "
            "Check its name and its `stored`, and publish again."
        )
    return lists


def _model(store: Store, asked: str | None) -> str:
    name: str = asked or store.state.default_model or ""
    if name not in store.state.list_lengths:
        raise unknown("model", name, store.state.list_lengths)
    return name


def titles_of(store: Store) -> Relation | None:
    return store.with_catalog(Source(ABSENT)).titles(Inline(store.engine.dialect))


def _needs_history(store: Store, what: str) -> SqlrecError:
    return SqlrecError(
        f"{store.engine.label} is a published copy, and {what} needs histories, which it does not hold. "
        "Name the database that published it with --db."
    )
