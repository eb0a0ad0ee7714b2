"""The lists that a build stores from a fitted model. A load of items or users makes them again."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import replace

from sqlrec.dialects import Sql
from sqlrec.execution.product import TopK
from sqlrec.execution.steps import Steps
from sqlrec.models.shared.new_items import by_content
from sqlrec.pipeline.batches import some_of
from sqlrec.pipeline.interactions import UserBatch
from sqlrec.pipeline.lists import DEFAULT_LENGTH, affords_reasons, eligibility, fill, make_lists, with_reasons
from sqlrec.pipeline.model import Fitted, Model
from sqlrec.pipeline.pages import user_lists
from sqlrec.pipeline.placements import Page, blaming_placement, owners_of, placed
from sqlrec.pipeline.related import item_lists
from sqlrec.relations import Relation
from sqlrec.storage import neighbors

log = logging.getLogger("sqlrec")

#: The roles that `list_tables` may or may not give.
OPTIONAL_ROLES = ("allowed", "by_content", "explained", "further", "placements")


def list_tables(
    steps: Steps,
    page: Page,
    model: Model,
    fitted: Fitted,
    batch: UserBatch,
    fit_tables: Mapping[str, Relation],
) -> dict[str, Relation]:
    """By role. `page` is that of the users' lists, and `fit_tables` are the model's other tables."""
    source, rules, n = page.source, page.rules, page.n
    top_k = eligibility(steps, source, batch, rules, n)
    lists = make_lists(steps, model, fitted, batch, top_k)
    items, least = batch.encoding.items, rules.publish_min_users
    tables = {"items": items, "ranked": lists.ranked}
    unshared = steps.view(
        "unshared", "new_items/unshared", items=items, similar=fit_tables["similar"], min_users=least
    )
    described = by_content(steps, model, source, items, unshared)
    for role, optional in {"fills": lists.fills, "allowed": top_k.allowed, "by_content": described}.items():
        if optional:
            tables[role] = optional
    current = {role: table for role, table in fit_tables.items() if role not in OPTIONAL_ROLES} | tables
    known_users = batch.users if affords_reasons(steps, model, batch, rules, n) else None
    if known_users:
        # One table under two roles. The second says that it has reasons, as those of older builds do not.
        explained = with_reasons(steps, model, fitted, batch, lists.ranked, top_k, known_users)
        tables["ranked"] = tables["explained"] = steps.table("in_order", "lists/in_order", lists=explained)
    if page.is_narrow:
        stored = neighbors.candidates(steps, model, fitted, current, together=False)
        full = item_lists(
            steps.within("similar"), replace(page, n=DEFAULT_LENGTH), stored, _every_item(steps, page)
        )
        tables["further"] = steps.table("further", "lists/further", lists=full)
        _say_if_short(steps, "similar_items", full, _every_item(steps, page), "item_key", DEFAULT_LENGTH)
    parts = []
    for own in _stored_pages(page, model):
        inner = steps.within(own.name or "")
        with blaming_placement(own):
            if own.placement.stored_lists == "recommend":
                parts.append(_for_users(inner, own, model, fitted, batch, known_users))
            else:
                parts.append(_for_items(inner, own, model, fitted, current, batch))
    if parts:
        tables["placements"] = steps.table("placements", "store/stacked", relations=parts)
    return tables


def refilled_placements(
    steps: Steps, usual: Page, model: Model, fitted: Fitted, batch: UserBatch, tables: Mapping[str, Relation]
) -> Relation:
    """The role "placements" of `tables`, with its gaps filled. No user is scored again."""
    parts = []
    for page in _stored_pages(usual, model):
        inner = steps.within(page.name or "")
        with blaming_placement(page):
            if page.placement.stored_lists == "recommend":
                parts.append(_filled_for_users(inner, page, batch, tables["placements"]))
            else:
                parts.append(_for_items(inner, page, model, fitted, tables, batch))
    return steps.table("placements", "store/stacked", relations=parts)


def _stored_pages(page: Page, model: Model) -> Iterator[Page]:
    """The placements that `model` stores. `page` has the length of a user's list."""
    for name, placement in page.standing.placements.items():
        if placement.stored_lists != "never" and placement.model in (None, model.name):
            usual = page.n if placement.stored_lists == "recommend" else DEFAULT_LENGTH
            yield replace(page, n=placement.n or usual, name=name, arguments=placement.defaults)


def _listed_users(steps: Steps, page: Page, batch: UserBatch) -> tuple[Relation, Relation]:
    """Who gets a stored list: (user_key, user_id), and the same as `owners_of` gives them."""
    described = page.source.users if page.placement.reads("users") else None
    users = steps.table(
        "users", "placements/users", users=batch.users, described=described, excluded=page.rules.exclude_users
    )
    return users, owners_of(steps, users, "user_key", Sql("user_id"), None)


def _filled_for_users(steps: Steps, page: Page, batch: UserBatch, stored: Relation) -> Relation:
    users, owners = _listed_users(steps, page, batch)
    everyone = replace(batch, users=users)

    def make(some: Relation | None, top_k: TopK) -> Relation:
        own = some_of(steps, everyone, some) if some else everyone
        rows = steps.view("rows", "rollback/placed", stored=stored, name=page.name, users=own.users, n=page.n)
        passing = replace(top_k, excluded=None, boosted=False)
        kept = steps.keep_best("kept", rows, passing, keep=["stored_score", "source", "reason"])
        return steps.view("refilled", "rollback/refilled", kept=kept, fills=fill(steps, kept, own, top_k))

    lists = placed(steps, page, eligibility(steps, page.source, everyone, page.rules, page.n), owners, make)
    return steps.view("stored", "placements/stored", name=page.name, lists=lists, users=users, for_users=True)


def _for_users(
    steps: Steps, page: Page, model: Model, fitted: Fitted, batch: UserBatch, known_users: Relation | None
) -> Relation:
    users, owners = _listed_users(steps, page, batch)
    lists = user_lists(
        steps, page, model, fitted, replace(batch, users=users), owners, known_users=known_users
    )
    _say_if_short(steps, f"the placement {page.name}", lists, owners, "user_key", page.n)
    return steps.view("stored", "placements/stored", name=page.name, lists=lists, users=users, for_users=True)


def _for_items(
    steps: Steps, page: Page, model: Model, fitted: Fitted, tables: Mapping[str, Relation], batch: UserBatch
) -> Relation:
    stored = neighbors.candidates(steps, model, fitted, tables, page.placement.stored == "together")
    owners = _every_item(steps, page)
    lists = item_lists(steps, page, stored, owners)
    _say_if_short(steps, f"the placement {page.name}", lists, owners, "item_key", page.n)
    return steps.view(
        "stored", "placements/stored", name=page.name, lists=lists, users=batch.users, for_users=False
    )


def _every_item(steps: Steps, page: Page) -> Relation:
    return owners_of(steps, page.encoding.items, "item_key", None, Sql("item_id"))


def _say_if_short(steps: Steps, what: str, lists: Relation, owners: Relation, key: str, n: int) -> None:
    found = steps.view("short", "lists/short", users=owners, ranked=lists, n=n, key=Sql(key))
    if short := steps.known_count(found):
        counts = f"{short:,} of {steps.count(owners):,}"
        log.info("In %s, %s lists have fewer than %d items, since no more qualify.", what, counts, n)
