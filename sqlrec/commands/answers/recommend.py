"""`recommend` and `similar`."""

import logging
from collections.abc import Sequence
from dataclasses import asdict

from sqlrec.commands.answers import from_copy as snapshot_serving
from sqlrec.commands.answers.context import ServingContext, arm_of, typed_id
from sqlrec.commands.session import Session
from sqlrec.dialects import Sql
from sqlrec.errors import SqlrecError
from sqlrec.pipeline.interactions import UserBatch
from sqlrec.pipeline.lists import DEFAULT_LENGTH, Lists, check_length, eligibility, fill, item_rules, labelled
from sqlrec.rows import Rows
from sqlrec.storage.record import FITTED

log = logging.getLogger("sqlrec")


def recommend(
    session: Session,
    user: object = None,
    items: Sequence[object] = (),
    n: int | None = None,
    model: str | None = None,
    where: str | None = None,
    repeats: bool | None = None,
) -> Rows:
    """The list for a user as their events stand now, or for a cart of items."""
    if (user is None) == (not items):
        raise SqlrecError("Give either --user, or one or more --item for a cart.")
    store = session.store(copy_will_do=True)
    if store.is_copy:
        return snapshot_serving.recommend(store, user, items, n, model, where, repeats)
    if user is None:
        # Whatever the rule on repeats, what is in a cart needs no recommending.
        context = ServingContext.about(session, store, model, repeats=False)
        return _listed(context, _cart(context, items), n, where, arm=None)
    user_id = typed_id(store, "user", user)
    arm = arm_of(store, user_id)
    context = ServingContext.about(session, store, model or arm, repeats)
    found = _listed(context, context.user(user_id), n, where, arm)
    records = found.records()
    if records and (records[0]["user_id"] is None or user_id in context.encoding.excluded_users):
        is_popular = records[0]["source"] == "popular"
        given = "These are the popular items" if is_popular else "This list is not personal"
        log.warning('The user "%s" %s. %s.', user_id, context.why_unknown(user_id), given)
        return Rows.of([row | {"user_id": user_id} for row in records])
    return found


def _listed(
    context: ServingContext, batch: UserBatch, n: int | None, where: str | None, arm: str | None
) -> Rows:
    steps, model, n = context.steps, context.model, context.built.n if n is None else n
    top_k = eligibility(steps, context.source, batch, context.rules, n, where)
    ranked = model.rank(steps, context.fitted, batch, top_k)
    causes = model.contributions(steps, context.fitted, batch, ranked, top_k)
    main = steps.table("main_causes", "serve/main_causes", causes=causes)

    def answer(fills: Sql | None) -> Rows:
        return context.answer(
            "serve/recommend",
            model=context.built.name,
            arm=arm,
            lists=labelled(steps, model, Lists(ranked, fills)),
            main=main,
            asker=batch.users,
            tables=context.tables,
            titles=context.titles(),
        )

    with context.blaming_filters(where):
        found = answer(None)
        # Most lists are full, and leaving out the fallback's steps makes them quicker.
        if len(found.values) < n:
            found = answer(fill(steps, ranked, batch, top_k))
    if not found.values:
        log.warning("No item is left to recommend: each one is filtered out, or the user already has it.")
    return found


def _cart(context: ServingContext, items: Sequence[object]) -> UserBatch:
    cart = [typed_id(context.store, "item", item) for item in items]
    known = context.known_items(cart)
    if unknown := [item for item in cart if item not in known]:
        log.warning("The model does not know these items, so they are left out: %s.", ", ".join(unknown))
    return context.cart(cart)


def similar(
    session: Session,
    item: object = None,
    user: object = None,
    n: int | None = None,
    model: str | None = None,
    where: str | None = None,
) -> Rows:
    """An item's nearest items, or a user's nearest users."""
    if (item is None) == (user is None):
        raise SqlrecError("Give either --item or --user.")
    n, store = check_length(DEFAULT_LENGTH if n is None else n), session.store(copy_will_do=True)
    if store.is_copy:
        return snapshot_serving.similar(store, item, n, model, where)
    context = ServingContext.about(session, store, model)
    if user is not None:
        return _similar_users(context, typed_id(store, "user", user), n, where)
    item_id = typed_id(store, "item", item)
    with context.blaming_filters(where):
        found = _similar_items(context, item_id, n, where)
    if not found.values and not context.known_items([item_id]):
        raise context.unknown_item(item_id)
    return found


def _similar_items(context: ServingContext, item_id: str, n: int, where: str | None) -> Rows:
    steps, rules = context.steps, context.rules
    allowed = item_rules(steps, context.source, context.encoding, rules, where).allowed
    tables = {role: table for role, table in context.tables.items() if role != "allowed"}
    tables |= {"allowed": allowed} if allowed else {}
    stored = steps.table("neighbors", "serve/own_neighbors", tables=tables, item=item_id)

    def answer(neighbors: Sql, further: Sql | None) -> Rows:
        pairs = steps.view(
            "pairs",
            "results/similar_items",
            model=context.built.name,
            tables=tables | {"similar": neighbors},
            rules=asdict(rules),
        )
        return context.answer(
            "serve/similar_items", pairs=pairs, further=further, n=n, titles=context.titles()
        )

    found = answer(stored, None)
    if len(found.values) == n or not (where or rules.where):
        return found
    further = steps.table(
        "further_neighbors",
        "serve/further_neighbors",
        cooccurrence=steps.view("cooccurrence", "results/cooccurrence", tables=tables),
        stored=stored,
        tables=tables,
        item=item_id,
        min_count=context.model.describe().get("min_count") or 1,
    )
    return answer(steps.view("all_neighbors", "serve/all_neighbors", stored=stored, further=further), further)


def _similar_users(context: ServingContext, user_id: str, n: int, where: str | None) -> Rows:
    name = context.built.name
    if where:
        raise SqlrecError("--where is about items' columns, so it cannot be used with `similar --user`.")
    if FITTED + "similar_users" not in context.tables:
        raise SqlrecError(
            f"{name} has no similar users. Run `sqlrec build --model user-knn`, and add that --model."
        )
    pairs = context.steps.view("pairs", "results/similar_users", model=name, tables=context.tables)
    found = context.answer("serve/similar_users", pairs=pairs, user=user_id, n=n)
    if not found.values:
        log.warning('%s has no neighbours for the user "%s".', name, user_id)
    return found
