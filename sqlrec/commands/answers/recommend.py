"""`recommend`: the list for a user, a cart or a live session. Those for many at once are in batch.py."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

from sqlrec.commands.answers import from_copy
from sqlrec.commands.answers.context import ServingContext
from sqlrec.commands.answers.ids import typed_id, typed_items
from sqlrec.commands.answers.notices import say_if_short, with_unknown_users
from sqlrec.commands.answers.options import USUAL, ListOptions
from sqlrec.commands.answers.stored import stored_list
from sqlrec.commands.session import Session
from sqlrec.errors import SqlrecError
from sqlrec.ingest.options import ReadOptions
from sqlrec.relations import Statement
from sqlrec.rows import Rows

log = logging.getLogger("sqlrec")


def recommend(
    session: Session,
    users: Sequence[object] = (),
    items: Sequence[object] = (),
    options: ListOptions = USUAL,
    histories: Sequence[Any] = (),
    reading: ReadOptions | None = None,
) -> Rows:
    """Lists for users as their events stand now, for a cart, for a user and their newest items, or for a file."""
    if bool(histories) == bool(users or items):
        raise SqlrecError("Give --user, or --item for a cart, or both for a session; or else --histories.")
    if items and len(users) > 1:
        raise SqlrecError("--item goes with one --user. For many sessions at once, give --histories.")
    store = session.store(copy_will_do=True)
    user_ids = list(dict.fromkeys(typed_id(store, "user", user) for user in users))
    item_ids = typed_items(store, items)
    if store.is_copy:
        return from_copy.recommend(store, user_ids, item_ids, options, bool(histories))
    if histories or len(user_ids) > 1:
        # This brings in the readers of files, which one list has no time for.
        from sqlrec.commands.answers import batch

        if histories:
            return batch.for_histories(session, store, histories, reading or ReadOptions(), options)
        return batch.for_users(session, store, user_ids, options)
    user_id = user_ids[0] if user_ids else None
    context = ServingContext.for_list(session, store, options, user_id, is_cart=user_id is None)
    return one_list(context, options, user_id, item_ids)


def one_list(
    context: ServingContext,
    options: ListOptions,
    user_id: str | None,
    item_ids: Sequence[str] = (),
) -> Rows:
    """For a user, a cart, or with both a session."""
    page = context.page(options, has_viewed=bool(item_ids))
    if user_id is not None and not item_ids and (stored := stored_list(context, options, user_id)):
        return with_unknown_users(context, stored)
    known = context.known_items(item_ids) if item_ids else set()
    if unknown := [item for item in item_ids if item not in known]:
        log.warning("The model does not know these items, so they are left out: %s.", ", ".join(unknown))
    is_visitor = bool(item_ids) and user_id is not None and not context.knows_user(user_id)

    def ask(fills: bool) -> Rows:
        shape = (options, is_visitor, fills)
        return context.ask(_list, *shape, user=user_id, items=list(item_ids), arguments=page.arguments)

    with context.blaming_filters(page):
        # Most lists are full, and leaving out the fallback's steps makes them quicker.
        found = ask(fills=bool(page.placement.new_slots))
        if len(found.values) < page.n:
            found = ask(fills=True)
    say_if_short(page, [len(found.values)])
    return with_unknown_users(context, found)


def _list(
    context: ServingContext,
    options: ListOptions,
    is_visitor: bool,
    fills: bool,
    *,
    user: str | None,
    items: list[str],
    arguments: Mapping[str, str],
) -> Statement:
    if user is None:
        asker = context.cart(items)
    else:
        asker = context.session(user, items, is_visitor) if items else context.user(user)
    page = context.page_with(options, arguments)
    lists = context.lists(
        page, asker, viewed=items[-1] if items else None, fills=fills, reasons=options.reasons
    )
    return context.steps.select("serve/recommend", **context.shown(lists, asker.users))
