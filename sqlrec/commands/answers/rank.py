"""`rank`: put given items, such as a category's or a search's, in a user's order."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace

from sqlrec.commands.answers.context import ServingContext
from sqlrec.commands.answers.ids import typed_id, typed_items
from sqlrec.commands.answers.notices import with_unknown_users
from sqlrec.commands.answers.options import USUAL, ListOptions
from sqlrec.commands.session import Session
from sqlrec.errors import SqlrecError
from sqlrec.pipeline.lists import item_rules, narrowed
from sqlrec.relations import Statement
from sqlrec.rows import Rows

log = logging.getLogger("sqlrec")


def rank(
    session: Session,
    user: object,
    items: Sequence[object],
    options: ListOptions = USUAL,
) -> Rows:
    """Every one of `items`, best first. With no `user`, in the order for a new visitor."""
    if not items:
        raise SqlrecError("Give the items to rank, each with --item.")
    store = session.store()
    user_id = None if user is None else typed_id(store, "user", user)
    context = ServingContext.for_list(session, store, options, user_id)
    return ranked_list(context, options, user_id, typed_items(store, items))


def ranked_list(
    context: ServingContext,
    options: ListOptions,
    user_id: str | None,
    item_ids: Sequence[str],
) -> Rows:
    item_ids = list(dict.fromkeys(item_ids))
    options = replace(options, n=len(item_ids))
    page = context.page(options)
    with context.blaming_filters(page):
        found = context.ask(_ranked, options, user=user_id, items=item_ids, arguments=page.arguments)
    rows = found.records()
    if unknown := [row["asked_item"] for row in rows if row["item_id"] is None]:
        log.warning("The model does not know these items, so they come last: %s.", ", ".join(unknown))
    rows = [row | {"item_id": row["asked_item"]} if row["item_id"] is None else row for row in rows]
    return with_unknown_users(context, Rows.of(rows).without("asked_item"))


def _ranked(
    context: ServingContext,
    options: ListOptions,
    *,
    user: str | None,
    items: list[str],
    arguments: Mapping[str, str],
) -> Statement:
    steps, page, encoding = context.steps, context.page_with(options, arguments), context.encoding
    asker = context.user(user)
    given = steps.table("given", "serve/given", given=items)
    # The page already shows these items, so neither the rule on repeats nor a cap holds one back.
    top_k = item_rules(steps, context.source, encoding, page.rules, page.where)
    keys = steps.view("given_keys", "serve/given_keys", given=given, items=encoding.items)
    top_k = replace(narrowed(steps, top_k, encoding, keys), k=len(items), per_category=None)
    lists = context.lists(page, asker, top_k=top_k, reasons=options.reasons)
    whole = steps.view(
        "whole", "serve/all_given", lists=lists, given=given, items=encoding.items, asker=asker.users
    )
    return steps.select("serve/recommend", **context.shown(whole, asker.users), with_given=True)
