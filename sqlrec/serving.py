"""`recommend` and `similar`."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, replace

from sqlrec.asking import Question, arm_of, typed_id
from sqlrec.built import FITTED
from sqlrec.errors import EngineError, SqlrecError
from sqlrec.interactions import Audience
from sqlrec.lists import DEFAULT_LENGTH, Lists, check_length, eligibility, fill, item_rules, labelled
from sqlrec.rows import Rows
from sqlrec.session import Session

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
    store = session.store()
    user_id = None if user is None else typed_id(store, "user", user)
    arm = None if user_id is None else arm_of(store, user_id)
    question = Question.about(session, store, model or arm)
    rules = (
        question.rules
        if repeats is None
        else replace(question.rules, repeats=repeats, repeat_after_days=None)
    )
    if user_id is None:
        audience, rules = _cart(question, items), replace(rules, repeats=False, repeat_after_days=None)
    else:
        audience = question.user(user_id)
    steps, n = question.steps, question.built.n if n is None else n
    cut = eligibility(steps, question.source, audience, rules, n, where)
    ranked = question.model.rank(steps, question.fitted, audience, cut)
    causes = question.model.contributions(steps, question.fitted, audience, ranked, cut)

    def answer(lists: Lists) -> Rows:
        return question.answer(
            "serve/recommend",
            model=question.built.name,
            arm=arm,
            lists=labelled(steps, question.model, lists),
            causes=causes,
            asker=audience.users,
            tables=question.tables,
            titles=question.titles(),
        )

    try:
        found = answer(Lists(ranked, None))
        # Most lists are full, and leaving out the fallback's steps makes them quicker.
        if len(found.values) < n:
            found = answer(Lists(ranked, fill(steps, ranked, audience, cut)))
        if user_id is not None and all(row["source"] == "popular" for row in found.records()):
            found = _with_notice(question, audience, user_id, found)
    except EngineError as error:
        raise question.check_filter(where, error) from error
    return found


def _cart(question: Question, items: Sequence[object]) -> Audience:
    cart = [typed_id(question.store, "item", item) for item in items]
    known = question.known_items(cart)
    if unknown := [item for item in cart if item not in known]:
        log.warning("The model does not know these items, so they are left out: %s.", ", ".join(unknown))
    return question.cart(cart)


def _with_notice(question: Question, audience: Audience, user_id: str, found: Rows) -> Rows:
    if question.answer("store/all_rows", relation=audience.users).records()[0]["user_id"] is not None:
        return found
    log.warning('The user "%s" is unknown: they have no events. These are the popular items.', user_id)
    return Rows.of([row | {"user_id": user_id} for row in found.records()]) if found.values else found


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
    n, store = check_length(DEFAULT_LENGTH if n is None else n), session.store()
    if user is not None:
        return _similar_users(session, typed_id(store, "user", user), n, model, where)
    question, item_id = Question.about(session, store, model), typed_id(store, "item", item)
    steps, name = question.steps, question.built.name
    allowed = item_rules(steps, question.source, question.coding, question.rules, where).allowed
    tables = {role: table for role, table in question.tables.items() if role != "allowed"}
    tables |= {"allowed": allowed} if allowed else {}
    pairs = steps.view(
        "pairs", "results/similar_items", model=name, tables=tables, rules=asdict(question.rules)
    )
    try:
        found = question.answer(
            "serve/similar_items", pairs=pairs, item=item_id, n=n, titles=question.titles()
        )
    except EngineError as error:
        raise question.check_filter(where, error) from error
    if not found.values and not question.known_items([item_id]):
        raise SqlrecError(f'{name} does not know the item "{item_id}". If it is new, run `sqlrec build`.')
    return found


def _similar_users(session: Session, user_id: str, n: int, model: str | None, where: str | None) -> Rows:
    question = Question.about(session, session.store(), model)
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
