"""What a published copy answers carts from: each item's own list, as a cart that holds only it would get."""

from collections.abc import Callable
from dataclasses import replace

from sqlrec.commands.answers.context import ServingContext
from sqlrec.execution.product import SparseMatrix
from sqlrec.execution.steps import Steps
from sqlrec.models.content import Content
from sqlrec.pipeline import batches
from sqlrec.pipeline.lists import eligibility, labelled, make_lists
from sqlrec.pipeline.neighbors import with_together
from sqlrec.placement import LONGEST_LIST
from sqlrec.relations import Relation, Statement

LINKS, ITEMS = "sqlrec_cart_links", "sqlrec_cart_items"
LINKS_PER_ITEM = 100


def cart_tables(
    steps: Steps, context: ServingContext, min_users: int, shared: Callable[[Relation], Relation]
) -> dict[str, Statement]:
    """The SELECT of each. `shared` gives those of some pairs that enough people share."""
    model, encoding, source, tables = context.model, context.encoding, context.source, context.tables
    # Pairs that come from descriptions say nothing about anyone.
    is_private = not isinstance(model, Content)
    rules = context.built.rules.with_repeats(False)
    lines = steps.table(
        "lines", "snapshot/cart_lines", tables=tables, min_users=min_users if is_private else 0
    )
    carts = batches.carts(
        steps, encoding, steps.columns("carts", lines, user_key="user_key", user_id="user_id"), lines
    )
    # The cap applies to a whole cart's list.
    top_k = replace(eligibility(steps, source, carts, rules, LINKS_PER_ITEM), per_category=None)
    ranked = model.rank(steps, context.fitted, carts, top_k)
    neighbors = steps.table("neighbors", "snapshot/cart_neighbors", ranked=ranked, lines=lines)
    counted = with_together(steps, neighbors, SparseMatrix(tables["interactions"], "item_key", "user_key"))
    pairs = steps.view("pairs", "snapshot/cart_pairs", model=model.name, pairs=counted, items=encoding.items)

    nobody = steps.table("nobody", "serve/nobody", users=tables["users"])
    empty = batches.carts(steps, encoding, nobody, steps.view("none", "results/no_rows", relation=lines))
    everything = make_lists(
        steps, model, context.fitted, empty, replace(top_k, k=LONGEST_LIST, excluded=None)
    )
    return {
        LINKS: steps.render("snapshot/cart_links", pairs=pairs, shared=shared(pairs) if is_private else None),
        ITEMS: steps.render(
            "snapshot/cart_items",
            lists=labelled(steps, model, everything),
            items=encoding.items,
            allowed=top_k.allowed,
        ),
    }
