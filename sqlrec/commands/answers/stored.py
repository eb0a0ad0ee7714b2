"""A shortcut for answers from memory: where nothing has changed for a user, their stored list is the live one."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from sqlrec.commands.answers.context import ServingContext
from sqlrec.commands.answers.options import ListOptions
from sqlrec.commands.live.stamps import checksum, reads_clock
from sqlrec.execution.inline import Inline
from sqlrec.pipeline.lists import item_rules
from sqlrec.relations import Relation, Statement
from sqlrec.rows import Rows

# More would take longer to load than they save.
MOST_ROWS = 2_000_000


def stored_list(context: ServingContext, options: ListOptions, user_id: str) -> Rows | None:
    """The rows of sql/serve/recommend.sql, or None where the list must be worked out."""
    built, session = context.built, context.owner
    is_usual = not (options.placement or options.where) and options.n in (None, built.n)
    if session.followed() is None or not is_usual or (options.reasons and "explained" not in built.tables):
        return None
    if not session.keep(("is_current", id(context)), partial(_is_current, context)):
        return None
    found = context.ask(_stored, options.reasons, user=user_id)
    return found if len(found.values) == built.n else None


def _posted(context: ServingContext) -> Mapping[str, Relation]:
    return context.owner.followed() or {}


def _is_current(context: ServingContext) -> bool:
    """Whether only a user's own posted events can make their list differ from the stored one."""
    store, built, settings = context.store, context.built, context.encoding.settings
    # By these settings, one user's event changes the lists of others. And a user's own table changes unseen.
    if context.rules.repeat_after_days is not None or settings.withdraws_item or settings.deletes_user:
        return False
    if reads_clock(context.rules.where) or reads_clock(context.rules.boost):
        return False
    if store.state.source or "stock" in _posted(context) or built.checksum != checksum(store):
        return False
    if replace(context.rules, placements={}) != replace(built.rules, placements={}):
        return False
    engine, events = store.engine, store.events()
    run = engine.fetch("status/run", runs=store.table("runs"), run_ids=[built.run_id]).first
    if not events or run["recommendations"] > MOST_ROWS:
        return False
    steps, source = Inline(engine.dialect), replace(context.source, events=events)
    now, then = (
        item_rules(steps, source, context.encoding, context.rules).allowed,
        context.tables.get("allowed"),
    )
    if not (now and then):
        return not (now or then)
    return not engine.rows(steps.select("serve/differences", first=now, second=then)).values


def _stored(context: ServingContext, reasons: bool, *, user: str) -> Statement:
    steps, tables, model = context.steps, context.tables, context.model
    journal = context.owner.journal()
    since = {
        "posted": _posted(context).get("events"),
        "position": journal and journal.taken_in(context.store.state),
    }
    asker = steps.table("asker", "serve/unchanged_asker", users=tables["users"], user=user, **since)
    lists = steps.view(
        "stored",
        "serve/stored_list",
        ranked=tables["ranked"],
        asker=asker,
        source=model.source,
        reasons=reasons,
    )
    return steps.select("serve/recommend", **context.shown(lists, asker))
