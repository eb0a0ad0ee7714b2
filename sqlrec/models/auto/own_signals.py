"""Any model as a signal of `auto`: its links from an item are what it lists for a cart of that item alone."""

from dataclasses import replace

from sqlrec.execution.product import TopK
from sqlrec.execution.steps import Steps
from sqlrec.pipeline import batches
from sqlrec.pipeline.interactions import Data
from sqlrec.pipeline.model import Model
from sqlrec.relations import Relation


def links_of(steps: Steps, model: Model, data: Data, k: int) -> Relation:
    """(item_key, similar_key, score)"""
    # Counting occasions changes nothing for the model, and lets it share `auto`'s interactions.
    data = data.under(steps, replace(model.events, occasions=data.encoding.settings.occasions))
    fitted = model.fit(steps, data)
    carts = steps.table(
        "one_item_carts", "models/auto/one_item_carts", items=data.items, users=data.everyone.users
    )
    batch = batches.carts(steps, data.encoding, carts, carts)
    ranked = model.rank(steps, fitted, batch, TopK(k, excluded=batch.seen))
    return steps.table("links", "models/auto/own_links", ranked=ranked, carts=carts)
