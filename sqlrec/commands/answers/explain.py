"""`explain`: what an item's score is made of, or why the item is not in a user's list."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from sqlrec.commands.answers.context import ServingContext
from sqlrec.commands.answers.ids import typed_id
from sqlrec.commands.answers.options import USUAL, ListOptions
from sqlrec.commands.answers.recommend import one_list
from sqlrec.commands.session import Session
from sqlrec.config import Rules
from sqlrec.dialects import Sql
from sqlrec.pipeline.lists import Lists, eligibility, fill, item_rules, labelled
from sqlrec.pipeline.placements import Page, for_one_list, owners_of
from sqlrec.placement import LONGEST_LIST
from sqlrec.relations import Statement
from sqlrec.rows import Rows

COLUMNS = [
    *("model", "user_id", "item_id", "title", "status", "rank", "score", "source"),
    *("kind", "because", "because_title", "label", "contribution"),
    *("together", "because_users", "item_users", "summary"),
]


@dataclass(frozen=True)
class _Depth:
    """Which list to look for the item in."""

    #: Past the list's length, or with its popular items, or with no cap on a category.
    whole: bool = False
    fills: bool = False
    uncapped: bool = False


def _causes(
    context: ServingContext,
    options: ListOptions,
    depth: _Depth,
    counts: bool,
    *,
    user: str,
    item: str,
    arguments: Mapping[str, str],
) -> Statement:
    steps, model, encoding = context.steps, context.model, context.encoding
    batch, page = context.user(user), context.page_with(options, arguments)
    top_k = eligibility(steps, context.source, batch, page.rules, page.n, page.where)
    owners = owners_of(steps, batch.users, "user_key", Sql("asked_id"), None)
    top_k = for_one_list(steps, page, top_k, owners)
    top_k = replace(
        top_k,
        k=LONGEST_LIST if depth.whole else top_k.k,
        per_category=None if depth.uncapped else top_k.per_category,
    )
    target = steps.table(
        "target", "explain/target", items=encoding.items, asker=batch.users, top_k=top_k, item=item
    )
    ranked = model.rank(steps, context.fitted, batch, top_k)
    lists = labelled(steps, model, Lists(ranked, fill(steps, ranked, batch, top_k) if depth.fills else None))
    scored = steps.table("scored", "explain/placed", lists=ranked, target=target)
    causes = model.contributions(steps, context.fitted, batch, scored, top_k)
    lines = steps.table("lines", "explain/lines", causes=causes, target=target, boost=context.rules.boost)
    together = counts and steps.view(
        "together",
        "explain/together",
        interactions=context.tables["interactions"],
        lines=lines,
        target=target,
        seen=batch.seen if context.counts_users else None,
    )
    return steps.select(
        "explain/answer",
        target=target,
        seen=batch.seen,
        placed=steps.view("placed", "explain/placed", lists=lists, target=target),
        lines=lines,
        together=together,
        by_users=context.counts_users,
        tables=context.tables,
        titles=context.titles(),
    )


@dataclass(frozen=True)
class _Pair:
    context: ServingContext
    options: ListOptions
    page: Page
    user_id: str
    item_id: str
    counts: bool

    def causes(self, **depth: bool) -> list[dict[str, Any]]:
        """The rows of sql/explain/answer.sql."""
        ids = {"user": self.user_id, "item": self.item_id, "arguments": self.page.arguments}
        return self.context.ask(_causes, self.options, _Depth(**depth), self.counts, **ids).records()

    def passes(self, rules: Rules, where: str | None = None) -> bool:
        self.context.owner.leave_memory()
        context = self.context.fork()
        steps, encoding = context.steps, context.encoding
        top_k = item_rules(steps, context.source, encoding, rules, where)
        target = steps.view(
            "target",
            "explain/target",
            items=encoding.items,
            asker=context.user(self.user_id).users,
            top_k=top_k,
            item=self.item_id,
        )
        return bool(context.answer("explain/passes", target=target).values)


def explain(
    session: Session, user: object, item: object, options: ListOptions = USUAL, counts: bool = True
) -> Rows:
    """One row per cause, for the list that `recommend` gives with the same options.

    Without `counts`, `together` is null, and no one else's history is read.
    """
    store = session.store()
    user_id, item_id = typed_id(store, "user", user), typed_id(store, "item", item)
    context = ServingContext.for_list(session, store, options, user_id)
    page = context.page(options)
    with context.blaming_filters(page):
        status, summary, rows = _standing(_Pair(context, options, page, user_id, item_id, counts))
    if page.placement.pinned or page.placement.new_slots:
        status, summary = _after_pins(one_list(context, options, user_id), rows, status, summary)
    if rows[0]["user_id"] is None or user_id in context.encoding.excluded_users:
        summary += f' The user "{user_id}" {context.why_unknown(user_id)}.'
    for row in rows:
        row.update(model=context.built.name, status=status, summary=summary)
        row.update(user_id=user_id if row["user_id"] is None else row["user_id"], kind=row["kind"] or status)
    return Rows(COLUMNS, [tuple(row[name] for name in COLUMNS) for row in rows])


def _after_pins(listed: Rows, rows: list[dict[str, Any]], status: str, summary: str) -> tuple[str, str]:
    """Pins and slots move the model's items down, or out. This puts the final rank in `rows`."""
    final = next((row for row in listed.records() if row["item_id"] == rows[0]["item_id"]), None)
    if final and final["rank"] != rows[0]["rank"]:
        for row in rows:
            row.update({name: final[name] for name in ("rank", "score", "source")})
        status = status if status == "fallback" and final["source"] == "popular" else "listed"
        return status, f"{_name(rows)} is listed at rank {final['rank']:,}, from {final['source']}."
    if not final and status in ("listed", "fallback"):
        return "ranked", f"{_name(rows)} is not listed: pinned or new items took its place."
    return status, summary


def _name(rows: list[dict[str, Any]]) -> str:
    return str(rows[0]["item_id"]) + (f" ({rows[0]['title']})" if rows[0]["title"] else "")


def _standing(pair: _Pair) -> tuple[str, str, list[dict[str, Any]]]:
    """The status, a sentence about it, and the causes. Each query runs only if those before it settle nothing."""
    name, page, rules = pair.context.built.name, pair.page, pair.page.rules
    rows = pair.causes()
    if not rows:
        raise pair.context.unknown_item(pair.item_id)
    item = _name(rows)

    def place(rows: list[dict[str, Any]]) -> str:
        return f"rank {rows[0]['rank']:,} with a score of {rows[0]['score']:.4g} from {rows[0]['source']}"

    if rows[0]["rank"]:
        return "listed", f"{item} is listed at {place(rows)}.", rows
    if rows[0]["is_disliked"]:
        return "seen", f"{item} is not listed: the user disliked, returned or removed it.", rows
    if rows[0]["is_seen"]:
        days = rules.repeat_after_days
        why = "already has it, and repeats are off" if days is None else f"had it in the last {days:g} days"
        return "seen", f"{item} is not listed: the user {why}.", rows
    if not rows[0]["is_allowed"]:
        return "filtered", f"{item} is not listed: {_failed_rule(pair, page)}.", rows
    if (deep := pair.causes(whole=True))[0]["rank"]:
        return "ranked", f"{item} is not in the top {page.n}: it is at {place(deep)}.", deep
    if (filled := pair.causes(fills=True))[0]["rank"]:
        filled[0].update(kind="popular", contribution=0.0)
        why = f"{name} had too few items for this user, so popular ones follow with a score of 0"
        return "fallback", f"{item} is listed at rank {filled[0]['rank']:,}: {why}.", filled
    if (cap := rules.max_per_category) and (free := pair.causes(whole=True, uncapped=True))[0]["rank"]:
        why = f"its category is full (max_per_category = {cap}). With no cap it is at {place(free)}"
        return "capped", f"{item} is not listed: {why}.", [row | {"rank": None} for row in free]
    return "no evidence", f"{item} is not listed: {name} has no evidence that links it to this user.", rows


def _failed_rule(pair: _Pair, page: Page) -> str:
    rules, where = page.rules, page.where
    if not pair.passes(Rules()):
        withdrawn = ", or an event withdrew it" if pair.context.encoding.settings.withdraws_item else ""
        return f"it is not available{withdrawn}"
    if rules.where and not pair.passes(Rules(where=rules.where)):
        return f"it fails the standing filter {rules.where}"
    if where and not pair.passes(Rules(), where):
        return f"it fails --where {where}"
    if page.name and pair.passes(rules, where):
        return f"it fails the filter or the greatest age of the placement {page.name}"
    return f"its boost, {rules.boost}, is not above 0"
