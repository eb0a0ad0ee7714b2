"""`recommend` and `similar` on a published copy, which has stored lists and nothing to score with."""

import logging
from collections.abc import Sequence

from sqlrec.commands.answers.context import arm_of, typed_id
from sqlrec.config import Rules
from sqlrec.dialects import Sql
from sqlrec.engines.duckdb.file import COPY_TABLE
from sqlrec.errors import SqlrecError, unknown
from sqlrec.execution.inline import Inline
from sqlrec.pipeline.lists import blaming_rules, check_length
from sqlrec.pipeline.source import TITLE_COLUMNS, Source
from sqlrec.rows import Rows
from sqlrec.storage.store import Store

log = logging.getLogger("sqlrec")

#: Each model's list for someone with no events.
NEWCOMERS = "sqlrec_newcomers"


def recommend(
    store: Store,
    user: object,
    items: Sequence[object],
    n: int | None,
    model: str | None,
    where: str | None,
    repeats: bool | None,
) -> Rows:
    for option, is_given in (("--item", items), ("--where", where), ("--repeats", repeats is not None)):
        if is_given:
            raise _needs_history(store, f"`recommend {option}`")
    engine, user_id = store.engine, typed_id(store, "user", user)
    arm = arm_of(store, user_id)
    name = _model(store, model or arm)
    stored = store.state.list_lengths[name]
    if n is not None and check_length(n) > stored:
        log.warning("This copy holds lists of %d items. For longer ones, publish with `build -n`.", stored)
    params = {"user": user_id, "model": name, "arm": arm, "n": n or stored, "titles": _titles(store)}
    found = engine.fetch(
        "snapshot/recommend", lists=store.table("all_recommendations"), newcomer=False, **params
    )
    if found.values:
        return found
    log.warning('This copy has no list for the user "%s". This is the list for newcomers.', user_id)
    return engine.fetch("snapshot/recommend", lists=store.table(NEWCOMERS), newcomer=True, **params)


def similar(store: Store, item: object, n: int, model: str | None, where: str | None) -> Rows:
    if item is None:
        raise _needs_history(store, "`similar --user`")
    engine, item_id, source = store.engine, typed_id(store, "item", item), _catalog(store)
    pairs = Inline(engine.dialect).view(
        "neighbors",
        "snapshot/neighbors",
        pairs=store.table("all_similar_items"),
        model=_model(store, model),
        item=item_id,
        catalog=source.catalog,
        where=where and Sql(where),
    )
    with blaming_rules(source, Rules(), where):
        found = engine.fetch("serve/similar_items", pairs=pairs, further=None, n=n, titles=_titles(store))
    if not found.values and not where:
        least = engine.rows(engine.all_rows(engine.published(COPY_TABLE))).records()[0]["min_users"]
        log.warning('This copy has no neighbour of "%s" that at least %d users share.', item_id, least)
    return found


def _model(store: Store, asked: str | None) -> str:
    name: str = asked or store.state.default_model or ""
    if name not in store.state.list_lengths:
        raise unknown("model", name, store.state.list_lengths)
    return name


def _catalog(store: Store) -> Source:
    items = store.table("items")
    columns = tuple(store.engine.columns(items).items()) if items else ()
    return Source(Sql(""), catalog=items, catalog_columns=columns)


def _titles(store: Store) -> Sql | None:
    source = _catalog(store)
    if not (title := source.catalog_column(*TITLE_COLUMNS)):
        return None
    return Inline(store.engine.dialect).view("titles", "serve/titles", catalog=source.catalog, title=title)


def _needs_history(store: Store, what: str) -> SqlrecError:
    return SqlrecError(
        f"{store.engine.label} is a published copy, and {what} needs histories, which it does not hold. "
        "Name the database that published it with --db."
    )
