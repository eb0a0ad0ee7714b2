"""`audience`: the users likeliest to want an item, for an email about it."""

import logging

from sqlrec.commands.answers.context import ServingContext
from sqlrec.commands.answers.ids import typed_id
from sqlrec.commands.session import Session
from sqlrec.execution.product import TopK
from sqlrec.execution.runner import running
from sqlrec.pipeline.interactions import UserBatch
from sqlrec.pipeline.lists import (
    DEFAULT_LENGTH,
    Lists,
    check_length,
    hidden,
    labelled,
    narrowed,
    with_reasons,
)
from sqlrec.rows import Rows

log = logging.getLogger("sqlrec")

# Towards how active a user is, an item counts half after this many days.
ACTIVITY_HALF_LIFE = 60.0


def audience(
    session: Session,
    item: object,
    n: int | None = None,
    model: str | None = None,
    repeats: bool | None = None,
) -> Rows:
    """The item need not pass the rules, since it may not be on sale yet. Those who have it are left out."""
    n, store = check_length(DEFAULT_LENGTH if n is None else n), session.store()
    context, item_id = ServingContext.about(session, store, model, repeats), typed_id(store, "item", item)
    source, encoding, tables = context.source, context.encoding, context.tables
    if not context.known_items([item_id]):
        raise context.unknown_item(item_id)
    with running(session.engine, progress=session.progress) as steps:
        target = steps.table("target", "serve/viewed", items=encoding.items, item=item_id)
        batch = UserBatch.of_source(steps, encoding, tables["users"], source)
        top_k = narrowed(
            steps, TopK(1, excluded=hidden(steps, source, batch, context.rules)), encoding, target
        )
        ranked = context.model.rank(steps, context.fitted, batch, top_k)
        chosen = steps.table(
            "chosen",
            "audience/chosen",
            target=target,
            ranked=labelled(steps, context.model, Lists(ranked, None)),
            by_content=tables.get("by_content"),
            history=batch.history,
            hidden=top_k.excluded,
            facts=encoding.facts,
            half_life=ACTIVITY_HALF_LIFE,
            n=n,
        )
        explained = with_reasons(steps, context.model, context.fitted, batch, chosen, top_k, tables["users"])
        found = steps.rows(
            "audience/answer",
            model=context.built.name,
            chosen=explained,
            tables=tables,
            titles=context.titles(),
        )
    if not found.values:
        log.warning("No user is left: each one already has the item, or the events have no users.")
    elif found.first["source"] == "active":
        log.warning('Nothing links "%s" to any user, so these are the most active ones.', item_id)
    return found
