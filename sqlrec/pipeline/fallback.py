"""What is wanted now: the list for a new visitor, and what fills short lists."""

import logging

from sqlrec.execution.steps import Steps
from sqlrec.pipeline.interactions import Data
from sqlrec.relations import Relation

log = logging.getLogger("sqlrec")

HALF_LIFE_DAYS = [0.125, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 128.0]
# Each half-life is judged by a list of this length, on each of this many days.
JUDGED_LENGTH = 10
JUDGED_DAYS = 14
# Only so many leaders of those days, and of all time, could be in such a list.
CONTENDERS = 200


def wanted_now(steps: Steps, data: Data) -> Relation | None:
    """(item_key, users, popularity), or None where `data.items` says the same."""
    key = ("wanted_now", repr(data.encoding.settings))
    return data.once(key, lambda: _popularity(steps.within("fallback"), data))


def _popularity(steps: Steps, data: Data) -> Relation | None:
    guests, is_timed = guest_interactions(steps, data), data.encoding.shape.time
    if not (guests or is_timed):
        return None
    relations = [data.interactions, guests] if guests else [data.interactions]
    demand = steps.view("demand", "fallback/demand", relations=relations, facts=data.encoding.facts)
    half_life = _half_life(steps, demand) if is_timed else None
    return steps.table("popularity", "fallback/popularity", demand=demand, half_life=half_life)


def guest_interactions(steps: Steps, data: Data) -> Relation | None:
    """Guests have no history to learn from, but what they take up is popular too."""
    encoding = data.encoding
    if data.by_baskets or not (encoding.shape.basket or encoding.shape.time):
        # They are counted already, or nothing tells one guest from another.
        return None
    steps = steps.within("guests")
    theirs = steps.view(
        "guest_events", "fallback/guest_events", events=encoding.uncancelled(steps, data.source.events)
    )
    events = encoding.interpreted(steps, theirs, encoding.types)
    visits = steps.table("visits", "interactions/users", events=events, follows=None)
    if steps.known_count(visits) == 0:
        return None
    pairs = encoding.pairs(steps, "guest_pairs", events, visits)
    return encoding.widened(steps, "guests", pairs, learning=True, heavy=None)


def _half_life(steps: Steps, demand: Relation) -> Relation:
    daily = steps.table(
        "daily_demand",
        "fallback/daily_demand",
        demand=demand,
        half_lives=HALF_LIFE_DAYS,
        days=JUDGED_DAYS,
        contenders=CONTENDERS,
    )
    chosen = steps.table("half_life", "fallback/half_life", daily=daily, length=JUDGED_LENGTH)
    steps.free(daily)
    if days := steps.known_value(chosen):
        span = f"{days:g} days" if days > 1 else f"{24 * days:g} hours"
        log.info("New visitors get what is popular now: an event counts half after %s.", span)
    return chosen
