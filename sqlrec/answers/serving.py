"""`recommend` and `similar`."""

import logging
from collections.abc import Sequence
from dataclasses import asdict

from sqlrec.answers import snapshot_serving
from sqlrec.answers.asking import Question, arm_of, typed_id
from sqlrec.dialects import Sql
from sqlrec.errors import SqlrecError
from sqlrec.rows import Rows
from sqlrec.session import Session
from sqlrec.stages.interactions import Audience
from sqlrec.stages.lists import DEFAULT_LENGTH, Lists, check_length, eligibility, fill, item_rules, labelled
from sqlrec.storage.built import FITTED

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
        question = Question.about(session, store, model, repeats=False)
        return _listed(question, _cart(question, items), n, where, arm=None)
    user_id = typed_id(store, "user", user)
    arm = arm_of(store, user_id)
    question = Question.about(session, store, model or arm, repeats)
    found = _listed(question, question.user(user_id), n, where, arm)
    records = found.records()
    if records and (records[0]["user_id"] is None or user_id in question.coding.excluded_users):
        is_popular = records[0]["source"] == "popular"
        given = "These are the popular items" if is_popular else "This list is not personal"
        log.warning('The user "%s" %s. %s.', user_id, question.why_unknown(user_id), given)
        return Rows.of([row | {"user_id": user_id} for row in records])
    return found


def _listed(
    question: Question, audience: Audience, n: int | None, where: str | None, arm: str | None
) -> Rows:
    steps, model, n = question.steps, question.model, question.built.n if n is None else n
    cut = eligibility(steps, question.source, audience, question.rules, n, where)
    ranked = model.rank(steps, question.fitted, audience, cut)
    causes = model.contributions(steps, question.fitted, audience, ranked, cut)
    main = steps.table("main_causes", "serve/main_causes", causes=causes)

    def answer(fills: Sql | None) -> Rows:
        return question.answer(
            "serve/recommend",
            model=question.built.name,
            arm=arm,
            lists=labelled(steps, model, Lists(ranked, fills)),
            main=main,
            asker=audience.users,
            tables=question.tables,
            titles=question.titles(),
        )

    with question.blaming_filters(where):
        found = answer(None)
        # Most lists are full, and leaving out the fallback's steps makes them quicker.
        if len(found.values) < n:
            found = answer(fill(steps, ranked, audience, cut))
    if not found.values:
        log.warning("No item is left to recommend: each one is filtered out, or the user already has it.")
    return found


def _cart(question: Question, items: Sequence[object]) -> Audience:
    cart = [typed_id(question.store, "item", item) for item in items]
    known = question.known_items(cart)
    if unknown := [item for item in cart if item not in known]:
        log.warning("The model does not know these items, so they are left out: %s.", ", ".join(unknown))
    return question.cart(cart)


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
    question = Question.about(session, store, model)
    if user is not None:
        return _similar_users(question, typed_id(store, "user", user), n, where)
    item_id = typed_id(store, "item", item)
    with question.blaming_filters(where):
        found = _similar_items(question, item_id, n, where)
    if not found.values and not question.known_items([item_id]):
        raise question.unknown_item(item_id)
    return found


def _similar_items(question: Question, item_id: str, n: int, where: str | None) -> Rows:
    steps, rules = question.steps, question.rules
    allowed = item_rules(steps, question.source, question.coding, rules, where).allowed
    tables = {role: table for role, table in question.tables.items() if role != "allowed"}
    tables |= {"allowed": allowed} if allowed else {}
    stored = steps.table("neighbors", "serve/own_neighbors", tables=tables, item=item_id)

    def answer(neighbors: Sql, further: Sql | None) -> Rows:
        pairs = steps.view(
            "pairs",
            "results/similar_items",
            model=question.built.name,
            tables=tables | {"similar": neighbors},
            rules=asdict(rules),
        )
        return question.answer(
            "serve/similar_items", pairs=pairs, further=further, n=n, titles=question.titles()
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
        min_count=question.model.describe().get("min_count") or 1,
    )
    return answer(steps.view("all_neighbors", "serve/all_neighbors", stored=stored, further=further), further)


def _similar_users(question: Question, user_id: str, n: int, where: str | None) -> Rows:
    name = question.built.name
    if where:
        raise SqlrecError("--where is about items' columns, so it cannot be used with `similar --user`.")
    if FITTED + "similar_users" not in question.tables:
        raise SqlrecError(
            f"{name} has no similar users. Run `sqlrec build --model user-knn`, and add that --model."
        )
    pairs = question.steps.view("pairs", "results/similar_users", model=name, tables=question.tables)
    found = question.answer("serve/similar_users", pairs=pairs, user=user_id, n=n)
    if not found.values:
        log.warning('%s has no neighbours for the user "%s".', name, user_id)
    return found
