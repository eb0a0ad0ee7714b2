"""Spot the lines of an order export that are no product, such as postage."""

import json
import logging

from sqlrec.commands.locating import open_source
from sqlrec.commands.session import Session
from sqlrec.config import Rules
from sqlrec.execution.inline import Inline
from sqlrec.storage.models import find_built
from sqlrec.storage.store import Store

log = logging.getLogger("sqlrec")

MOST_NAMED = 12


def warn(session: Session) -> None:
    store = session.store()
    if not store.state.models or "service_items" in session.current_guards(store).ignore:
        return
    if found := suspects(store, rules := session.current_rules(store)):
        log.warning("%s %s", described(found), how_to_exclude(rules, list(found)))


def suspects(store: Store, rules: Rules) -> dict[str, str]:
    """The name of each such item that the served model has learned from, by id."""
    steps = Inline(store.engine.dialect)
    source = open_source(steps, store, store.state.source)
    found = store.engine.fetch(
        "status/service_items",
        items=store.tables_of(find_built(store))["items"],
        titles=source.titles(steps),
        limit=MOST_NAMED + len(rules.exclude_items),
    )
    return {item_id: name for item_id, name in found.values if item_id not in rules.exclude_items}


def described(found: dict[str, str]) -> str:
    names = [item if item.lower() == name else f"{item} ({name})" for item, name in found.items()]
    return f"These look like charges or services, and not products: {', '.join(names)}."


def how_to_exclude(rules: Rules, item_ids: list[str]) -> str:
    # JSON's strings and arrays are TOML's too.
    excluded = json.dumps([*rules.exclude_items, *item_ids], ensure_ascii=False)
    return (
        f"To stop learning from them, set exclude_items = {excluded} under [rules] in sqlrec.toml, and build."
    )
