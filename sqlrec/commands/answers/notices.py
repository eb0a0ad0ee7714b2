"""What a reader of some lists should know about them."""

import logging
from collections.abc import Collection

from sqlrec.commands.answers.context import ServingContext
from sqlrec.pipeline.placements import Page
from sqlrec.rows import Rows

log = logging.getLogger("sqlrec")

# How many ids a notice names.
NAMED = 5


def say_if_short(page: Page, lengths: Collection[int]) -> None:
    """`lengths` has that of each list."""
    n, cap = page.n, page.rules.max_per_category
    if not (short := [length for length in lengths if length < n]):
        return
    if len(lengths) > 1:
        what = f"{len(short):,} of the {len(lengths):,} lists have fewer than {n:,} items"
    elif short[0]:
        what = f"This list has only {short[0]:,} of {n:,} items"
    else:
        log.warning("No item is left to recommend: each one is filtered out, or the user already has it.")
        return
    if cap:
        lift = "Raise it, or give the page a placement with max_per_category = 0."
        log.warning("%s: no more qualify under max_per_category = %d. %s", what, cap, lift)
    else:
        log.info("%s: no more qualify.", what)


def with_unknown_users(context: ServingContext, found: Rows) -> Rows:
    """The rows of sql/serve/recommend.sql, with the ids of unknown users put in as they were asked for."""
    at, source = found.columns.index("user_id"), found.columns.index("source")
    excluded = set(context.encoding.excluded_users)
    strangers = {
        row[-1]: row[source]
        for row in found.values
        if row[-1] is not None and (row[at] is None or row[-1] in excluded)
    }
    for user_id, last_source in list(strangers.items())[:NAMED]:
        given = "These are the popular items" if last_source == "popular" else "This list is not personal"
        log.warning('The user "%s" %s. %s.', user_id, context.why_unknown(user_id), given)
    if len(strangers) > NAMED:
        log.warning("The same goes for %s more users.", f"{len(strangers) - NAMED:,}")
    values = [
        (*row[:at], row[-1], *row[at + 1 : -1]) if row[at] is None else row[:-1] for row in found.values
    ]
    return Rows(found.columns[:-1], values)
