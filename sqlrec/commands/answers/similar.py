"""`similar`: an item's nearest items, or a user's nearest users."""

import logging
from collections.abc import Mapping
from dataclasses import replace

from sqlrec.commands.answers import from_copy
from sqlrec.commands.answers.context import ServingContext
from sqlrec.commands.answers.ids import typed_id
from sqlrec.commands.answers.notices import say_if_short
from sqlrec.commands.answers.options import USUAL, ListOptions
from sqlrec.commands.session import Session
from sqlrec.errors import SqlrecError
from sqlrec.models.shared.new_items import by_content
from sqlrec.pipeline.lists import DEFAULT_LENGTH, check_length
from sqlrec.pipeline.placements import owners_of
from sqlrec.pipeline.related import item_lists
from sqlrec.relations import Statement
from sqlrec.rows import Rows
from sqlrec.storage import neighbors
from sqlrec.storage.record import FITTED
from sqlrec.storage.results import arm_limits

log = logging.getLogger("sqlrec")


def similar(
    session: Session,
    item: object = None,
    user: object = None,
    options: ListOptions = USUAL,
    together: bool = False,
) -> Rows:
    """With both, the item's list as that user sees it: by their arm's model, and a placement's rules for them."""
    if item is None and user is None:
        raise SqlrecError("Give --item, or --user for similar users.")
    if together and item is None:
        raise SqlrecError("--together is about items. Give one with --item.")
    store = session.store(copy_will_do=True)
    user_id = None if user is None else typed_id(store, "user", user)
    item_id = None if item is None else typed_id(store, "item", item)
    if store.is_copy:
        return from_copy.similar(session, store, item_id, user_id, options, together)
    if item_id is None:
        return _similar_users(ServingContext.about(session, store, options.model), user_id, options)
    context = ServingContext.for_list(session, store, options, user_id)
    if "items" in store.state.source and not context.known_items([item_id]):
        session.leave_memory()
        context = _with_new_item(context.fork(), item_id)
    return similar_items(context, options, item_id, user_id, together)


def _with_new_item(context: ServingContext, item_id: str) -> ServingContext:
    """The user's own catalogue gains items with no load, so nothing has stored their neighbours."""
    steps, source = context.steps, context.source
    encoding = context.encoding.with_catalog(steps, source.catalog)
    items = encoding.items
    wanted = steps.table("viewed", "serve/viewed", items=items, item=item_id)
    # Describing the whole catalogue is slow, and crawlers ask for many ids that are not in it.
    if not context.answer("store/all_rows", relation=wanted).values:
        return context
    if not (described := by_content(steps, context.model, source, items, wanted)):
        return context
    tables = context.tables | {"items": items, "by_content": described}
    return replace(context, encoding=encoding, tables=tables)


def similar_items(
    context: ServingContext,
    options: ListOptions,
    item_id: str,
    user_id: str | None = None,
    together: bool = False,
) -> Rows:
    together = together or options.placement_in(context.rules).stored == "together"
    if together and "together" not in context.tables:
        raise SqlrecError(
            "--together counts baskets, and the last build had none. Load events with --basket-column, and build."
        )
    if options.n is None:
        options = replace(options, n=options.placement_in(context.rules).n or DEFAULT_LENGTH)
    page = context.page(options, has_viewed=True)

    def ask(further: bool) -> Rows:
        return context.ask(
            _items, options, together, further, item=item_id, user=user_id, arguments=page.arguments
        )

    with context.blaming_filters(page):
        # Most lists are full without the further neighbours, which take far longer to find.
        found = ask(further=bool(page.placement.new_slots))
        if len(found.values) < page.n and page.is_narrow:
            found = ask(further=True)
    if not found.values and not context.known_items([item_id]):
        raise context.unknown_item(item_id)
    if page.is_narrow:
        say_if_short(page, [len(found.values)])
    return found


def _items(
    context: ServingContext,
    options: ListOptions,
    together: bool,
    further: bool,
    *,
    item: str,
    user: str | None,
    arguments: Mapping[str, str],
) -> Statement:
    steps, name, tables = context.steps, context.built.name, context.tables
    viewed = steps.table("viewed", "serve/viewed", items=context.encoding.items, item=item)
    owners = owners_of(steps, viewed, "item_key", user, item)
    stored = neighbors.candidates(steps, context.model, context.fitted, tables, together)
    counted = neighbors.of_model(steps, context.model, tables, together)[0].tables
    lists = item_lists(steps, context.page_with(options, arguments), stored, owners, further)
    return steps.select(
        "serve/similar_items",
        pairs=steps.view(
            "pairs",
            "serve/similar_pairs",
            model=name,
            lists=lists,
            items=context.encoding.items,
            counted=counted,
        ),
        titles=context.titles(),
        experiment=arm_limits(context.store.state.experiment),
        user=user,
    )


def _similar_users(context: ServingContext, user_id: str | None, options: ListOptions) -> Rows:
    name, n = context.built.name, check_length(DEFAULT_LENGTH if options.n is None else options.n)
    if options.where or options.placement:
        raise SqlrecError(
            "--where and --placement are about items, so they cannot be used with `similar --user`."
        )
    if FITTED + "similar_users" not in context.tables:
        raise SqlrecError(
            f"{name} has no similar users. Run `sqlrec build --model user-knn`, and add that --model."
        )
    pairs = context.steps.view("pairs", "results/similar_users", model=name, tables=context.tables)
    found = context.answer("serve/similar_users", pairs=pairs, user=user_id, n=n)
    if not found.values:
        log.warning('%s has no neighbours for the user "%s".', name, user_id)
    return found
